/*
 * Times the lookup of a tenant's route, with a million splits in the registry:
 *
 *     routing_bench fill TABLE --db DB
 *     routing_bench time TABLE --db DB
 *
 * The second prints the mean nanoseconds of each kind of lookup.
 */
#include "probe.h"
#include "table/router.h"

#include <stdio.h>

enum {
    SPLIT_TENANTS = 1000000,
    BUSY_TENANTS = 1000,
    LOOKUPS = 1000000,
    CHILDREN = 4,
    LOOKUPS_PER_REQUEST = 1000,
};

#define START_OF_2025 INT64_C(1735689600000)
#define WEEK INT64_C(604800000)

static Cell name_tenant(size_t number, Arena *arena)
{
    return bytes_of_string(arena_printf(arena, "tenant-%08zu", number));
}

static Status fill(Table *table, Arena *arena, Error *error)
{
    Segment children[CHILDREN];

    for (size_t number = 0; number < SPLIT_TENANTS; number++) {
        Registration record = {.overrides = {children, CHILDREN}};

        for (int64_t i = 0; i < CHILDREN; i++) {
            Span span = {START_OF_2025 + i * WEEK, START_OF_2025 + (i + 1) * WEEK};

            children[i] = (Segment){span, {WIDTH_MONTH, 1}, 1 + (int64_t)number * CHILDREN + i};
        }
        arena_rewind(arena);
        Cell tenant = name_tenant(number, arena);

        TRY(registry_write(table, registry_key(table, &tenant, arena), &record, error));
    }
    return STATUS_OK;
}

typedef struct Trial {
    const char *name;
    size_t first_tenant;
    size_t tenant_count;
    size_t segment_count; /* that each route must have */
    Table *table;
    Arena *arena;
    Cell tenants[LOOKUPS_PER_REQUEST];
    double micros;
} Trial;

static Status look_up_some(void *argument, Error *error)
{
    Trial *trial = argument;
    double start = probe_micros();

    for (size_t i = 0; i < LOOKUPS_PER_REQUEST; i++) {
        Route route;

        TRY(route_for_reading(trial->table, &trial->tenants[i], trial->arena, &route, error));
        if (route.layout.count != trial->segment_count) {
            return FAIL(error, "a route is wrong");
        }
    }
    trial->micros += probe_micros() - start;
    return STATUS_OK;
}

static Status run_trial(Trial *trial, Error *error)
{
    for (size_t done = 0; done < LOOKUPS; done += LOOKUPS_PER_REQUEST) {
        arena_rewind(trial->arena);
        for (size_t i = 0; i < LOOKUPS_PER_REQUEST; i++) {
            size_t number = trial->first_tenant + (done + i) % trial->tenant_count;

            trial->tenants[i] = name_tenant(number, trial->arena);
        }
        TRY(table_run(trial->table, look_up_some, trial, error));
    }
    printf("%s %.0f\n", trial->name, trial->micros * 1000 / LOOKUPS);
    return STATUS_OK;
}

/* The first trial also fills the filter and the cache. */
Status probe_measure(Session *session, Arena *arena, Error *error)
{
    static Trial trials[] = {
        {"registry", 0, SPLIT_TENANTS, CHILDREN + 2},
        {"filter", SPLIT_TENANTS, LOOKUPS, 1},
        {"cache", 0, BUSY_TENANTS, CHILDREN + 2},
    };

    if (strcmp(session->arguments.operands.items[0], "fill") == 0) {
        return fill(session->table, arena, error);
    }
    for (size_t i = 0; i < COUNT_OF(trials); i++) {
        Trial *trial = &trials[i];

        trial->table = session->table;
        trial->arena = arena;
        TRY(run_trial(trial, error));
    }
    return STATUS_OK;
}
