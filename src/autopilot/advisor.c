/*
 * Without a scan, the tenants that are known to be large are measured first. The others follow in
 * the store's order until the time is up. On a cluster that is the order of their tokens, so those
 * that were reached are a fair sample.
 */
#include "autopilot/advisor.h"

#include "autopilot/leads.h"
#include "autopilot/ledger.h"
#include "autopilot/sample.h"
#include "move/pace.h"
#include "move/proposal.h"
#include "move/start.h"
#include "table/router.h"
#include "table/stream.h"
#include "table/tenants.h"

/* Probes misjudge bursty rows, which matters most near the target. So those are read whole. */
enum { SAMPLING_TIME = 10000, TARGETS_READ_WHOLE = 25, EXACT_ALLOWANCE = 1000000 };

typedef struct Advisor {
    Table *table;
    Inquest inquest;
    Advice *advice;
    Leads leads;

    Arena tenant_arena;
    const Cell *tenant; /* being measured */
    Profiler profiler;

    Pace pace;
    Millis page_began;
    Millis time_spent; /* on small tenants; listing them can take long among tombstones */
    bool is_late;
    uint64_t allowance_spent;
} Advisor;

static Status begin_tenant(Advisor *advisor, const Cell *tenant, Error *error)
{
    Table *table = advisor->table;
    Route route;

    arena_rewind(&advisor->tenant_arena);
    advisor->tenant = cells_copy(&advisor->tenant_arena, tenant, table->schema->partition_count);
    TRY(route_look_up(table, advisor->tenant, &advisor->tenant_arena, &route, error));
    profiler_init(&advisor->profiler, route.layout, advisor->advice->widest,
                  advisor->advice->situation);
    return STATUS_OK;
}

static Status end_tenant(Advisor *advisor, Error *error)
{
    Arena *arena = &advisor->tenant_arena;
    Inquest *inquest = &advisor->inquest;

    if (advisor->tenant == NULL || advisor->profiler.sizing.total.rows == 0) {
        return STATUS_OK;
    }

    Profile profile = profiler_finish(&advisor->profiler);
    profile.key = registry_key(advisor->table, advisor->tenant, arena);
    profile.tenant = arena_string(arena, tenant_show(advisor->table, advisor->tenant, arena));
    advice_add(advisor->advice, &profile);
    return inquest->visit == NULL ? STATUS_OK : inquest->visit(inquest->context, &profile, error);
}

static Status scan_rows(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Advisor *advisor = context;
    Table *table = advisor->table;
    Store *store = table->store;

    if (advisor->tenant == NULL ||
        !cells_equal(tenant, advisor->tenant, table->schema->partition_count)) {
        TRY(end_tenant(advisor, error));
        TRY(begin_tenant(advisor, tenant, error));
    }
    for (size_t i = 0; i < rows->count; i++) {
        profiler_add_row(&advisor->profiler, table->schema, table_instant_of(table, rows->rows[i]),
                         rows->rows[i]);
    }

    Millis rest = pace_rest(&advisor->pace, advisor->page_began, clock_steady(), rows->count,
                            store_setbacks(store));
    if (rest > 0) {
        fiber_sleep(rest);
    }
    advisor->page_began = clock_steady();
    return table->node->is_stopping ? FAIL(error, "the process is stopping") : STATUS_OK;
}

static Status scan(Advisor *advisor, Error *error)
{
    Read read = {advisor->inquest.tenant, key_range_all()};

    advisor->pace =
        (Pace){(double)advisor->inquest.max_rate, store_setbacks(advisor->table->store)};
    advisor->page_began = clock_steady();
    TRY(table_stream(advisor->table, &read, (Cursor){NULL, NO_LIMIT}, scan_rows, advisor, error));
    return end_tenant(advisor, error);
}

static Status sample_one(Advisor *advisor, const Cell *tenant, Error *error)
{
    uint64_t allowance = EXACT_ALLOWANCE - advisor->allowance_spent;
    uint64_t near_target =
        TARGETS_READ_WHOLE * MIN_OF(advisor->table->definition.target.rows, allowance);
    uint64_t most_rows = MIN_OF(near_target, allowance / 2);
    Millis began = clock_steady();

    TRY(begin_tenant(advisor, tenant, error));
    TRY(sample_tenant(advisor->table, advisor->tenant, MAX_OF(most_rows, SMALL_TENANT),
                      &advisor->profiler, error));

    uint64_t rows = MIN_OF(advisor->profiler.sizing.total.rows, most_rows);

    if (rows > SMALL_TENANT) {
        advisor->allowance_spent += rows;
    } else {
        advisor->time_spent += clock_steady() - began;
    }
    fiber_share();
    return end_tenant(advisor, error);
}

static Status sample_next(void *context, const Cell *tenant, Error *error)
{
    Advisor *advisor = context;
    Arena *arena = &advisor->tenant_arena;

    if (!leads_have(&advisor->leads, registry_key(advisor->table, tenant, arena))) {
        TRY(sample_one(advisor, tenant, error));
    }
    advisor->is_late = advisor->time_spent > SAMPLING_TIME;
    if (advisor->is_late && store_is_cluster(advisor->table->store)) {
        advisor->advice->coverage = tenant_share_before(advisor->table, tenant, arena);
    }
    return STATUS_OK;
}

static Status sample_all(Advisor *advisor, Error *error)
{
    Advice *advice = advisor->advice;
    TenantRange range = ALL_TENANTS;

    TRY(leads_find(advisor->table, advice->arena, &advisor->leads, error));
    advice->known_largest = advisor->leads.largest_bytes;
    for (size_t i = 0; i < advisor->leads.count; i++) {
        TRY(sample_one(advisor,
                       registry_tenant(advisor->table, advisor->leads.keys[i], advice->arena),
                       error));
    }

    Totals of_leads = advice_copy_totals(advice);
    range.until = &advisor->is_late;
    range.consistency = advisor->table->node->settings.consistency;
    advisor->time_spent = 0;
    TRY(tenants_each(advisor->table, range, sample_next, advisor, error));
    advice->is_partial = advisor->is_late;
    if (advice->coverage < 1) {
        advice_extrapolate(advice, &of_leads, 1 / advice->coverage);
    }
    return STATUS_OK;
}

static Status measure(Advisor *advisor, Error *error)
{
    const Inquest *inquest = &advisor->inquest;

    TRY(route_usual_width(advisor->table, &advisor->advice->widest, error));
    if (inquest->scans) {
        return scan(advisor, error);
    }
    return inquest->tenant != NULL ? sample_one(advisor, inquest->tenant, error)
                                   : sample_all(advisor, error);
}

Status advisor_measure(Table *table, Inquest inquest, Arena *arena, Advice *advice, Error *error)
{
    Advisor advisor = {table, inquest, advice};
    Situation situation = {table->definition.target, USUAL_HOT_RATE, clock_wall_millis()};

    *advice = (Advice){arena, situation, .coverage = 1};

    Status status = measure(&advisor, error);
    arena_destroy(&advisor.tenant_arena);
    return status;
}

bool advisor_would_change(const Profile *profile)
{
    const Segment *future = &profile->future;

    return future->home == HOME_BUCKETS && !future->pinned &&
           !cuts_equal(future->cut, profile->cut);
}

/* A narrower cut cannot wait for the open bucket to end. */
Status advisor_start_change(Table *table, const Profile *profile, Arena *arena, Move *move,
                            Error *error)
{
    const Cell *tenant = registry_tenant(table, profile->key, arena);
    MoverSettings settings = mover_usual_settings(table->store);
    Cut before = profile->future.cut;
    Dossier dossier;
    Route route;

    *move =
        proposal_begin(table, tenant, MOVE_RESIZE,
                       arena_printf(arena, "%s, as advised", cut_name(profile->cut).text), arena);
    TRY(route_look_up(table, tenant, arena, &route, error));

    Span span = {move->orders.goal.now, INSTANT_END};
    if (cuts_equal(cuts_narrowest(before, profile->cut), before)) {
        TRY(dossier_read(table, profile->key, &dossier, error));
        if (dossier.watched_since > span.from - dossier.patience) {
            return STATUS_OK; /* the autopilot has just narrowed it, for a flood that an average
                                 hides */
        }
        span.from = layout_next_boundary(route.layout, span.from);
    }
    move->source = layout_unpinned(layout_clip(route.layout, span, arena), arena);
    move->orders.goal.cut = profile->cut;
    move->keep = 0;
    return move->source.count == 0 ? STATUS_OK : start_move(table, move, &settings, error);
}
