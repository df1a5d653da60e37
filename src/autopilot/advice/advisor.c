/*
 * Unless every row is scanned, the tenants known to be large are measured first. The others follow
 * in the store's order until time runs out. On a cluster that is token order, so the tenants that
 * were reached are a fair sample.
 */
#include "autopilot/advice/advisor.h"

#include "autopilot/advice/large_tenants.h"
#include "autopilot/advice/sample.h"
#include "autopilot/stats/size_stats.h"
#include "move/pass/throttle.h"
#include "move/plan/proposal.h"
#include "move/run/start.h"
#include "rows/read/stream.h"
#include "table/router.h"
#include "table/tenants.h"

/*
 * Probes misjudge rows that come in bursts, which matters most near the target. So a tenant of up
 * to TARGETS_READ_WHOLE targets is read whole, within a total of EXACT_ALLOWANCE rows.
 */
enum { SAMPLING_TIME = 10000, TARGETS_READ_WHOLE = 25, EXACT_ALLOWANCE = 1000000 };

typedef struct Advisor {
    Table *table;
    AdviceOptions options;
    Advice *advice;
    LargeTenants large;

    Arena *tenant_arena;
    const Cell *tenant; /* being measured */
    Profiler profiler;

    Throttle throttle;
    Millis page_began;
    Millis time_spent; /* measuring small tenants; not listing, which tombstones can slow */
    bool is_late;
    uint64_t allowance_spent;
} Advisor;

static Status begin_tenant(Advisor *advisor, const Cell *tenant, Error *error)
{
    Table *table = advisor->table;
    Route route;

    arena_rewind(advisor->tenant_arena);
    advisor->tenant = cells_copy(advisor->tenant_arena, tenant, table->schema->partition_count);
    TRY(route_look_up(table, advisor->tenant, advisor->tenant_arena, &route, error));
    profiler_init(&advisor->profiler, route.layout, advisor->advice->widest,
                  advisor->advice->situation);
    return STATUS_OK;
}

static Status end_tenant(Advisor *advisor, Error *error)
{
    Arena *arena = advisor->tenant_arena;
    AdviceOptions *options = &advisor->options;

    if (advisor->tenant == NULL || advisor->profiler.sizing.total.rows == 0) {
        return STATUS_OK;
    }

    Profile profile = profiler_finish(&advisor->profiler);
    profile.key = registry_key(advisor->table, advisor->tenant, arena);
    profile.tenant = arena_string(arena, tenant_show(advisor->table, advisor->tenant, arena));
    advice_add(advisor->advice, &profile);
    return options->visit == NULL ? STATUS_OK : options->visit(options->context, &profile, error);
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

    Millis rest = throttle_rest(&advisor->throttle, advisor->page_began, clock_steady(),
                                rows->count, store->overloads);
    if (rest > 0) {
        fiber_sleep(rest);
    }
    advisor->page_began = clock_steady();
    return table->process->is_stopping ? FAIL(error, "the process is stopping") : STATUS_OK;
}

static Status scan(Advisor *advisor, Error *error)
{
    Read read = {advisor->options.tenant, key_range_all()};

    advisor->throttle =
        (Throttle){(double)advisor->options.max_rate, advisor->table->store->overloads};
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
    Arena *arena = advisor->tenant_arena;

    if (!large_tenants_have(&advisor->large, registry_key(advisor->table, tenant, arena))) {
        TRY(sample_one(advisor, tenant, error));
    }
    advisor->is_late = advisor->time_spent > SAMPLING_TIME;
    return STATUS_OK;
}

static Status sample_all(Advisor *advisor, Error *error)
{
    Advice *advice = advisor->advice;
    TenantRange range = ALL_TENANTS;

    TRY(large_tenants_find(advisor->table, advice->arena, &advisor->large, error));
    advice->known_largest = advisor->large.largest_bytes;
    for (size_t i = 0; i < advisor->large.count; i++) {
        TRY(sample_one(advisor,
                       registry_tenant(advisor->table, advisor->large.keys[i], advice->arena),
                       error));
    }

    Totals of_large_tenants = advice_copy_totals(advice);
    range.until = &advisor->is_late;
    range.coverage = &advice->coverage;
    range.consistency = advisor->table->process->settings.consistency;
    advisor->time_spent = 0;
    TRY(tenants_each(advisor->table, range, sample_next, advisor, error));
    advice->is_partial = advisor->is_late;
    if (advice->coverage < 1) {
        advice_extrapolate(advice, &of_large_tenants, 1 / advice->coverage);
    }
    return STATUS_OK;
}

Status advisor_measure(Table *table, AdviceOptions options, Arena *arena, Advice *advice,
                       Error *error)
{
    ScopedArena tenant_arena = {0};
    Advisor advisor = {table, options, advice, .tenant_arena = &tenant_arena};
    Situation situation = {table->definition.target, DEFAULT_HOT_RATE, clock_wall_millis()};

    *advice = (Advice){arena, situation, .coverage = 1};

    TRY(route_default_width(table, &advice->widest, error));
    if (options.scans) {
        return scan(&advisor, error);
    }
    return options.tenant != NULL ? sample_one(&advisor, options.tenant, error)
                                  : sample_all(&advisor, error);
}

bool advisor_would_change(const Profile *profile)
{
    const Segment *future = &profile->future;

    return future->location == LOCATION_BUCKETS && !future->pinned &&
           !cuts_equal(future->cut, profile->cut);
}

/* A narrower cut cannot wait for the open bucket to end. */
Status advisor_start_change(Table *table, const Profile *profile, Arena *arena, Move *move,
                            Error *error)
{
    const Cell *tenant = registry_tenant(table, profile->key, arena);
    MoveWorkerSettings settings = move_worker_default_settings(table->store);
    Cut before = profile->future.cut;
    TenantStats stats;
    Route route;

    *move =
        proposal_begin(table, tenant, MOVE_RESIZE,
                       arena_printf(arena, "%s, as advised", cut_name(profile->cut).text), arena);
    TRY(route_look_up(table, tenant, arena, &route, error));

    Span span = {move->spec.goal.now, INSTANT_END};
    if (cuts_equal(cuts_narrowest(before, profile->cut), before)) {
        TRY(tenant_stats_read(table, profile->key, &stats, error));
        if (stats.watched_since > span.from - stats.patience) {
            /* just narrowed by the autopilot, for a burst that an average hides */
            return STATUS_OK;
        }
        span.from = layout_next_boundary(route.layout, span.from);
    }
    move->source = layout_unpinned(layout_clip(route.layout, span, arena), arena);
    move->spec.goal.cut = profile->cut;
    move->keep = 0;
    return move->source.count == 0 ? STATUS_OK : start_move(table, move, &settings, error);
}
