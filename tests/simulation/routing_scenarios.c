/*
 * Traps in a process's filter of the registry, which must never say no to a tenant with a record.
 */
#include "script.h"
#include "table/router.h"

/* These tenants have no rows. A hold is the record that shows in a route most plainly. */
enum { FIRST_HELD = 1000, FIRST_STRANGER = 100000, ENOUGH_FOR_A_FILTER = 40 };

static void announce_change(int64_t number)
{
    Table *table = world.director->table;
    Cell tenant = cell_of_bigint(&world.arena, number);

    route_forget(table, registry_key(table, &tenant, &world.arena));
}

static void hold(int64_t number)
{
    Table *table = world.director->table;
    Cell tenant = cell_of_bigint(&world.arena, number);

    MUST(registry_write(table, registry_key(table, &tenant, &world.arena),
                        &(Registration){.is_held = true}, &world.error));
    announce_change(number);
}

static int64_t count_held(int64_t first, int64_t count)
{
    int64_t held = 0;

    for (int64_t number = first; number < first + count; number++) {
        Cell tenant = cell_of_bigint(&world.arena, number);
        Route route;

        MUST(route_look_up(world.director->table, &tenant, &world.arena, &route, &world.error));
        held += route.is_held;
    }
    return held;
}

static Status fill_filter(void *unused, Error *error)
{
    (void)unused;
    return count_held(FIRST_STRANGER, ENOUGH_FOR_A_FILTER) == 0 ? STATUS_OK
                                                                : FAIL(error, "a stranger is held");
}

static void a_filter_learns_of_records_made_while_it_fills(void)
{
    Task filling = {0};
    int64_t count = 0;

    write_keys(0, 4);
    actor_start(world.director, &filling, fill_filter, NULL);
    while (filling.running) {
        hold(FIRST_HELD + count++);
    }
    MUST(task_await(&filling, &world.error));
    REQUIRE(count_held(FIRST_HELD, count) == count);
}

static void an_outgrown_filter_is_filled_again(void)
{
    enum { CHANGES = 5000 };

    MUST(fill_filter(NULL, &world.error));
    hold(FIRST_HELD);
    for (int64_t change = 0; change < CHANGES; change++) {
        announce_change(FIRST_STRANGER + change);
    }
    hold(FIRST_HELD + 1);
    MUST(fill_filter(NULL, &world.error));
    hold(FIRST_HELD + 2);
    REQUIRE(count_held(FIRST_HELD, 3) == 3);

    /* Time passes only while the store is asked, and the old filter would ask of each of these. */
    Millis began = clock_steady();

    REQUIRE(count_held(FIRST_STRANGER, CHANGES) == 0);
    REQUIRE(clock_steady() - began < LEASE);
}

const Scenario routing_scenarios[] = {
    SCENARIO(a_filter_learns_of_records_made_while_it_fills, false),
    SCENARIO(an_outgrown_filter_is_filled_again, false),
    {0},
};
