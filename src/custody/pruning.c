/*
 * What can go for all tenants at once goes in a table-wide move, so that they need no registry
 * records. Each tenant that still has something after that gets a move of its own. An expiry copies
 * nothing. Emptied time gets an ordinary move, which carries along any row that comes meanwhile.
 */
#include "custody/pruning.h"

#include "move/audit.h"
#include "move/proposal.h"
#include "runtime/fault.h"
#include "table/control.h"
#include "table/router.h"
#include "table/tenants.h"

typedef struct Pass {
    Pruning *pruning;
    Harvester harvester;
    Arena arena;
    Status outcome; /* the first tenant's failure */
    Error failure;
} Pass;

static Status run_pass(Pruning *pruning, VerdictVisitor *count, TenantVisitor *visit, Error *error)
{
    Table *table = pruning->conductor.table;
    Pace pace = {(double)pruning->conductor.max_rate, store_setbacks(table->store)};
    Pass pass = {pruning, {table, &pruning->retention, pruning->now, pace, count, pruning}};
    Status status = pruning->tenant != NULL ? visit(&pass, pruning->tenant, error)
                                            : tenants_each(table, ALL_TENANTS, visit, &pass, error);

    arena_destroy(&pass.arena);
    TRY(status);
    if (pass.outcome != STATUS_OK) {
        *error = pass.failure;
    }
    return pass.outcome;
}

static Status harvest_tenant(Pass *pass, const Cell *tenant, Harvest *harvest, Error *error)
{
    arena_rewind(&pass->arena);
    if (pass->harvester.table->node->is_stopping) {
        return FAIL(error, "the process is stopping");
    }
    return harvest_find(&pass->harvester, tenant, &pass->arena, harvest, error);
}

static Status count_bucket(void *context, const Cell *tenant, const Bucket *bucket, Verdict verdict,
                           Error *error)
{
    Pruning *pruning = context;

    pruning->bucket_counts[verdict]++;
    return pruning->visit == NULL
               ? STATUS_OK
               : pruning->visit(pruning->context, tenant, bucket, verdict, error);
}

static Status survey_tenant(void *context, const Cell *tenant, Error *error)
{
    Pass *pass = context;
    Pruning *pruning = pass->pruning;
    Harvest harvest;

    TRY(harvest_tenant(pass, tenant, &harvest, error));
    pruning->unbucketed_count += harvest.has_unbucketed;
    pruning->first_kept = MIN_OF(pruning->first_kept, harvest.first_kept);
    pruning->first_expiry = MIN_OF(pruning->first_expiry, harvest.first_expiry);
    pruning->first_emptiness = MIN_OF(pruning->first_emptiness, harvest.first_emptiness);
    return STATUS_OK;
}

Status pruning_survey(Pruning *pruning, Error *error)
{
    pruning->now = clock_wall_millis();
    pruning->first_kept = pruning->first_expiry = pruning->first_emptiness = INSTANT_END;
    return run_pass(pruning, count_bucket, survey_tenant, error);
}

static const char emptied[] = "emptied buckets";

static Status drop(Pruning *pruning, const Cell *tenant, Verdict verdict, Layout source,
                   Arena *arena, Error *error)
{
    Table *table = pruning->conductor.table;
    bool expires = verdict == VERDICT_EXPIRED;
    Move move = proposal_begin(table, tenant, expires ? MOVE_EXPIRE : MOVE_RESIZE,
                               expires ? "retention" : emptied, arena);

    move.source = source;
    TRY(route_usual_width(table, &move.orders.goal.cut.width, error));
    return conduct_move(&pruning->conductor, &move, error);
}

/* The default's buckets that end by then. */
static Status find_whole_buckets(Table *table, Instant end, Arena *arena, Layout *layout,
                                 Error *error)
{
    Route route;

    TRY(route_look_up(table, NULL, arena, &route, error));

    const Segment *segment = layout_segment_at(route.layout, end);
    Instant boundary = MAX_OF(segment_bucket_at(segment, end).span.from, segment->span.from);

    *layout =
        layout_in_buckets(layout_clip(route.layout, (Span){INSTANT_FIRST, boundary}, arena), arena);
    return STATUS_OK;
}

static Status drop_for_all(Pruning *pruning, Arena *arena, Error *error)
{
    Table *table = pruning->conductor.table;
    Instant cutoff =
        retention_cutoff(&pruning->retention, registry_key(table, NULL, arena), pruning->now);
    Instant horizon = harvest_horizon(&(Harvester){table, .now = pruning->now});
    Layout source;

    TRY(find_whole_buckets(table, cutoff, arena, &source, error));
    if (pruning->first_expiry <= layout_span(source).to) {
        TRY(drop(pruning, NULL, VERDICT_EXPIRED, source, arena, error));
    }
    TRY(find_whole_buckets(table, MIN_OF(pruning->first_kept, horizon), arena, &source, error));
    if (pruning->first_emptiness <= layout_span(source).to) {
        TRY(drop(pruning, NULL, VERDICT_EMPTY, source, arena, error));
    }
    return STATUS_OK;
}

static Status drop_for_tenant(void *context, const Cell *tenant, Error *error)
{
    Pass *pass = context;
    Harvest harvest;

    TRY(harvest_tenant(pass, tenant, &harvest, error));

    Status status =
        drop(pass->pruning, tenant, VERDICT_EXPIRED, harvest.expired, &pass->arena, error);

    if (status == STATUS_OK) {
        status = drop(pass->pruning, tenant, VERDICT_EMPTY, harvest.emptied, &pass->arena, error);
    }
    if (status != STATUS_OK && pass->outcome == STATUS_OK) {
        pass->outcome = status;
        pass->failure = *error;
    }
    return STATUS_OK;
}

static Instant latest_cutoff(const Pruning *pruning)
{
    const Retention *retention = &pruning->retention;
    Instant latest = retention_cutoff(retention, (Bytes){0}, pruning->now);

    for (size_t i = 0; i < retention->count; i++) {
        latest = MAX_OF(latest, retention_cutoff(retention, retention->rules[i].key, pruning->now));
    }
    return latest;
}

/* On record before anything expires, so that a run that is killed leaves the sweep to the next. */
static Status promise_sweep(void *argument, Error *error)
{
    const Pruning *pruning = argument;
    Logbook logbook;

    TRY(logbook_read(pruning->conductor.table, &logbook, error));
    logbook.sweep_before =
        MAX_OF(logbook.needs_sweep ? logbook.sweep_before : INSTANT_FIRST, latest_cutoff(pruning));
    logbook.needs_sweep = true;
    return logbook_write(pruning->conductor.table, &logbook, error);
}

static Status sweep_entries(Pruning *pruning, Error *error)
{
    Table *table = pruning->conductor.table;
    Findings findings;
    Logbook logbook;

    TRY(logbook_read(table, &logbook, error));
    if (!logbook.needs_sweep) {
        return STATUS_OK;
    }
    FAULT_POINT("retain.before_sweep", error);
    TRY(audit_stale_entries(
        &(Audit){table, ALL_TENANTS, true, &logbook.sweep_before, pruning->conductor.max_rate},
        &findings, error));
    pruning->swept_count = findings.mended;
    logbook.needs_sweep = false;

    /* If another run has asked for a sweep meanwhile, that request stands. */
    Status status = logbook_write(table, &logbook, error);

    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static bool is_of_retention(const Move *move, const void *context)
{
    (void)context;
    return move->orders.kind == MOVE_EXPIRE || strcmp(move->asked, emptied) == 0;
}

Status pruning_carry_out(Pruning *pruning, Error *error)
{
    Arena arena = {0};
    Error later;

    TRY(conduct_open_moves(&pruning->conductor, is_of_retention, NULL, error));
    if (pruning->bucket_counts[VERDICT_EXPIRED] > 0 &&
        pruning->conductor.table->definition.reference != NULL) {
        TRY(control_insist(promise_sweep, pruning, error));
    }
    if (pruning->bucket_counts[VERDICT_EXPIRED] + pruning->bucket_counts[VERDICT_EMPTY] == 0) {
        return sweep_entries(pruning, error);
    }

    Status status = pruning->tenant == NULL ? drop_for_all(pruning, &arena, error) : STATUS_OK;

    arena_destroy(&arena);
    TRY(status);
    status = run_pass(pruning, NULL, drop_for_tenant, error);
    if (status != STATUS_OK) {
        status_ignore(sweep_entries(pruning, &later)); /* it stays on record */
        return status;
    }
    return sweep_entries(pruning, error);
}
