/*
 * What can go for all tenants at once goes in a table-wide move, so that they need no registry
 * records. Each tenant that still has something after that gets a move of its own. An expiry copies
 * nothing. Emptied time gets an ordinary move, which carries along any row that comes meanwhile.
 *
 * The expired rows that are then left go by a range delete for each tenant. Those in an archive are
 * also taken out of their objects, and again one move does that for all that follow the default.
 */
#include "custody/pruning.h"

#include "custody/archiving.h"
#include "custody/trimming.h"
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

    bool may_defer; /* the rewriting of the default's objects */
    bool has_deferred;
    Span deferred;
    int64_t archive_place;
} Pass;

/* A table-wide move waits for a tenant's that has not switched, and excludes all others. */
static Status find_busy_time(Table *table, Arena *arena, Layout *busy, Error *error)
{
    Route defaults;
    Moves moves;

    TRY(route_look_up(table, NULL, arena, &defaults, error));
    TRY(moves_read(table->store, false, arena, &moves, error));
    *busy = (Layout){0};
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];

        if (strcmp(move->table_id, table->definition.id) == 0 &&
            (move->orders.table_wide || !phase_has_switched(move->phase))) {
            *busy = layout_overlay(*busy, move->source, arena);
        }
    }
    *busy = layout_within(layout_in_buckets(defaults.layout, arena), *busy, arena);
    return STATUS_OK;
}

static Status run_pass(Pass *pass, VerdictVisitor *count, TenantVisitor *visit, Error *error)
{
    Pruning *pruning = pass->pruning;
    Table *table = pruning->conductor.table;
    Pace pace = {(double)pruning->conductor.max_rate, store_setbacks(table->store)};
    Arena arena = {0};

    pass->harvester =
        (Harvester){table, &pruning->retention, pruning->now, {0}, pace, count, pruning};

    Status status = find_busy_time(table, &arena, &pass->harvester.busy, error);

    if (status == STATUS_OK) {
        status = pruning->tenant != NULL ? visit(pass, pruning->tenant, error)
                                         : tenants_each(table, ALL_TENANTS, visit, pass, error);
    }
    arena_destroy(&pass->arena);
    arena_destroy(&arena);
    return status;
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
    pruning->trimmed_count += harvest.has_expired_rows;
    pruning->first_kept = MIN_OF(pruning->first_kept, harvest.first_kept);
    pruning->first_expiry = MIN_OF(pruning->first_expiry, harvest.first_expiry);
    pruning->first_emptiness = MIN_OF(pruning->first_emptiness, harvest.first_emptiness);
    return STATUS_OK;
}

Status pruning_survey(Pruning *pruning, Error *error)
{
    pruning->now = clock_wall_millis();
    memset(pruning->bucket_counts, 0, sizeof pruning->bucket_counts);
    pruning->trimmed_count = 0;
    pruning->first_kept = pruning->first_expiry = pruning->first_emptiness = INSTANT_END;
    return run_pass(&(Pass){pruning}, count_bucket, survey_tenant, error);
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

/* The default's buckets that end by then, and that no move has. */
static Status find_whole_buckets(Table *table, Instant end, Arena *arena, Layout *layout,
                                 Error *error)
{
    Route route;
    Layout busy;

    TRY(route_look_up(table, NULL, arena, &route, error));
    TRY(find_busy_time(table, arena, &busy, error));

    const Segment *segment = layout_segment_at(route.layout, end);
    Instant boundary = MAX_OF(segment_bucket_at(segment, end).span.from, segment->span.from);

    *layout =
        layout_in_buckets(layout_clip(route.layout, (Span){INSTANT_FIRST, boundary}, arena), arena);
    *layout = layout_without(*layout, busy, arena);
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

/* Leaves the tenant's objects to a table-wide move, if one can take them. */
static Status defer_rewriting(Pass *pass, const Trimming *trimming, bool *is_deferred, Error *error)
{
    const Pruning *pruning = pass->pruning;
    Table *table = pruning->conductor.table;
    Bytes key = registry_key(table, trimming->tenant, &pass->arena);
    Bytes usual = registry_key(table, NULL, &pass->arena);
    const Trace *last =
        trimming->left.count > 0 ? &trimming->left.items[trimming->left.count - 1] : NULL;
    Registration own;

    *is_deferred = false;
    if (!pass->may_defer || last == NULL || last->place != FOUND_IN_ARCHIVE ||
        !last->has_live_object ||
        retention_cutoff(&pruning->retention, key, pruning->now) !=
            retention_cutoff(&pruning->retention, usual, pruning->now)) {
        return STATUS_OK;
    }
    TRY(registry_read(table, key, &pass->arena, &own, error));
    *is_deferred = layout_find(own.overrides, last->bucket.span, false) == NULL &&
                   layout_find(pass->harvester.busy, last->bucket.span, false) == NULL;
    if (*is_deferred && !pass->has_deferred) {
        pass->has_deferred = true;
        pass->deferred = last->bucket.span;
        pass->archive_place = last->archive_place;
    }
    return STATUS_OK;
}

static Status prune_tenant(Pass *pass, const Cell *tenant, const Harvest *harvest, Error *error)
{
    Trimming trimming = {&pass->pruning->conductor, tenant, harvest->day_cutoff, &pass->arena};
    bool is_deferred;

    TRY(drop(pass->pruning, tenant, VERDICT_EXPIRED, harvest->expired, &pass->arena, error));
    TRY(drop(pass->pruning, tenant, VERDICT_EMPTY, harvest->emptied, &pass->arena, error));
    if (!harvest->has_expired_rows) {
        return STATUS_OK;
    }
    TRY(trimming_delete(&trimming, error));
    TRY(defer_rewriting(pass, &trimming, &is_deferred, error));
    return is_deferred ? STATUS_OK : trimming_finish(&trimming, error);
}

static Status prune_by_name(Pass *pass, const Cell *tenant, const Harvest *harvest, Error *error)
{
    Bytes shown = tenant_show(pass->harvester.table, tenant, &pass->arena);

    TRY_IN(prune_tenant(pass, tenant, harvest, error), error, "tenant %.*s", BYTES_ARGS(shown));
    return STATUS_OK;
}

static Status drop_for_tenant(void *context, const Cell *tenant, Error *error)
{
    Pass *pass = context;
    Harvest harvest;

    TRY(harvest_tenant(pass, tenant, &harvest, error));

    Status status = prune_by_name(pass, tenant, &harvest, error);

    if (status != STATUS_OK && pass->outcome == STATUS_OK) {
        pass->outcome = status;
        pass->failure = *error;
    }
    return STATUS_OK;
}

static Status drop_for_each(Pruning *pruning, Error *error)
{
    Pass pass = {pruning, .may_defer = pruning->tenant == NULL};

    TRY(run_pass(&pass, NULL, drop_for_tenant, error));
    if (pass.has_deferred) {
        TRY(archiving_rewrite(&pruning->conductor, NULL, (Layout){&(Segment){pass.deferred}, 1},
                              pass.archive_place, error));
        pass = (Pass){pruning};
        TRY(run_pass(&pass, NULL, drop_for_tenant, error));
    }
    if (pass.outcome != STATUS_OK) {
        *error = pass.failure;
    }
    return pass.outcome;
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
    const Pruning *pruning = context;
    const Segment *first = move->source.segments;
    bool rewrites_expired_time = move->orders.kind == MOVE_ARCHIVE && first->home == HOME_ARCHIVE &&
                                 first->span.from < latest_cutoff(pruning) && !move->paused;

    return move->orders.kind == MOVE_EXPIRE || strcmp(move->asked, emptied) == 0 ||
           rewrites_expired_time;
}

/* The survey is made again, since a move that ends in a rollback gives its buckets back. */
static Status finish_earlier_run(Pruning *pruning, Error *error)
{
    size_t before = pruning->conductor.move_count;

    TRY(conduct_open_moves(&pruning->conductor, is_of_retention, pruning, error));
    pruning->has_finished_another = pruning->conductor.move_count > before;
    return pruning->has_finished_another ? pruning_survey(pruning, error) : STATUS_OK;
}

static Status carry_out(Pruning *pruning, Error *error)
{
    Arena arena = {0};
    Error later;

    TRY(finish_earlier_run(pruning, error));
    if (pruning_takes_rows(pruning) && pruning->conductor.table->definition.reference != NULL) {
        TRY(control_insist(promise_sweep, pruning, error));
    }
    if (!pruning_takes_rows(pruning) && pruning->bucket_counts[VERDICT_EMPTY] == 0) {
        return sweep_entries(pruning, error);
    }

    Status status = pruning->tenant == NULL ? drop_for_all(pruning, &arena, error) : STATUS_OK;

    arena_destroy(&arena);
    TRY(status);
    status = drop_for_each(pruning, error);
    if (status != STATUS_OK) {
        status_ignore(sweep_entries(pruning, &later)); /* it stays on record */
        return status;
    }
    return sweep_entries(pruning, error);
}

Status pruning_carry_out(Pruning *pruning, Error *error)
{
    TRY(carry_out(pruning, error));
    return table_refresh(pruning->conductor.table, error); /* which fails if it has been dropped */
}
