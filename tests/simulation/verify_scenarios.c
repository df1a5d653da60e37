/* Traps in verification, repair, shadow reads and the check of the origin. */
#include "rows/write/old_writes.h"
#include "script.h"

static void plant(int64_t id, Side side, int tenant, int key, int64_t timestamp)
{
    plant_row(id, side, tenant, row_of(key, timestamp, false, &world.arena), timestamp, TTL_NONE);
}

static int64_t copied_resize(void)
{
    write_keys(0, 4);
    int64_t id = start_resize(WIDTH_DAY);

    advance(id, PHASE_COPYING);
    return id;
}

static void an_extra_row_is_removed(void)
{
    int64_t id = copied_resize();

    plant(id, DESTINATION, 0, 20, clock_write_time());
    Move move = finish(id);

    REQUIRE(move.findings.mended == 1 && move.failures == 0);
}

static void a_tenant_that_only_the_target_has_is_verified(void)
{
    int64_t id = start_migration(TABLE_WIDE);

    advance(id, PHASE_COPYING);
    plant(id, DESTINATION, 1, 0, clock_write_time());
    REQUIRE(finish(id).findings.mended == 1);
}

static void a_bare_extra_key_is_removed(void)
{
    Cell *bare = row_of(20, 0, true, &world.arena);
    int64_t id = copied_resize();

    bare[2] = bare[3] = CELL_UNSET;
    plant_row(id, DESTINATION, 0, bare, clock_write_time(), TTL_NONE);
    REQUIRE(finish(id).failures == 0);
}

static void a_row_that_only_one_replica_has_is_copied(void)
{
    write_keys(0, 4);
    int64_t id = start_resize(WIDTH_DAY);

    network.only_on_one_replica = cell_of_bigint(&world.arena, key_instant(0));
    REQUIRE(finish(id).findings.mended == 2);
    network.only_on_one_replica = CELL_NULL;
}

static void verification_waits_for_a_replica_and_says_so(void)
{
    int64_t id = copied_resize();

    network.has_replica_down = true;
    Actor *worker = worker_until(NULL, id);

    fiber_sleep(10 * LEASE);
    Move move = world_move(id);
    REQUIRE(move.phase == PHASE_VERIFYING && strstr(move.waiting, "replica is down") != NULL);

    network.has_replica_down = false;
    resume(worker);
    REQUIRE(world_move(id).phase == PHASE_COMPLETED);
}

static void a_write_between_the_two_readings_is_not_taken_for_extra(void)
{
    write_keys(0, 2);
    int64_t id = start_resize(WIDTH_DAY);
    Actor *worker = worker_until("verify.between_sides", id);

    write_keys(2, 4);
    resume(worker);
    REQUIRE(world_move(id).failures == 0);
}

static Status rewrite_without_end(void *argument, Error *error)
{
    for (;;) {
        TRY(deed_do(&(Deed){DEED_WRITE, 0, 0, 2, .actor = argument}, error));
    }
}

static void verification_ends_on_a_busy_range(void)
{
    int64_t id = copied_resize();

    for (int i = 0; i < 30; i++) {
        Actor *writer = actor_new();

        actor_start(writer, &writer->task, rewrite_without_end, writer);
    }
    Move move = finish(id);

    REQUIRE(move.phase == PHASE_COMPLETED && move.failures == 0);
}

static void a_repairer_that_slept_through_the_reclaim_does_no_harm(void)
{
    int64_t id = copied_resize();
    Actor *sleeper = worker_until("verify.between_sides", id);

    finish(id);
    finish_with(id, COMMAND_RECLAIM);
    resume(sleeper);
}

static void removing_an_extra_cell_hides_no_write_that_is_on_its_way(void)
{
    int64_t id = copied_resize();

    plant(id, DESTINATION, 0, 20, 1);
    fiber_sleep(2 * CLOCK_SKEW / MICROS_PER_MILLI); /* so that the write is newer than the move */
    Actor *writer = deed_until("write.before_rows", (Deed){DEED_WRITE, 0, 20, 21});

    REQUIRE(finish(id).failures == 0);
    resume(writer);
}

static void a_tombstone_in_the_way_starts_the_move_again(void)
{
    int64_t id = copied_resize();
    int64_t first_generation = world_move(id).spec.generation;

    plant_delete(id, DESTINATION, 1, clock_write_time());
    Move move = finish(id);

    REQUIRE(move.phase == PHASE_COMPLETED && move.failures == 1);
    REQUIRE(move.spec.generation > first_generation);
}

static void a_wrong_value_starts_the_move_again(void)
{
    int64_t id = copied_resize();

    plant(id, DESTINATION, 0, 1, clock_write_time());
    REQUIRE(finish(id).failures == 1);
}

static void a_move_that_cannot_be_mended_stops_and_says_why(void)
{
    int64_t id = copied_resize();

    for (int attempt = 1; attempt < 3; attempt++) {
        plant_delete(id, DESTINATION, 1, clock_write_time());
        advance(id, PHASE_DISCARDING);
        advance(id, PHASE_COPYING);
    }
    plant_delete(id, DESTINATION, 1, clock_write_time());
    Move move = finish(id);

    REQUIRE(move.phase == PHASE_ROLLED_BACK && strstr(move.note, "id=1) is only in the source"));
}

static void a_row_that_expires_meanwhile_is_no_difference(void)
{
    int64_t id = copied_resize();

    plant_row(id, DESTINATION, 0, row_of(20, 1, false, &world.arena), 1, 3);
    Move move = finish(id);

    REQUIRE(move.failures == 0 && move.findings.mended == 0);
    fiber_sleep(3000);
}

static void a_shadow_read_stops_the_switch(void)
{
    write_keys(0, 4);
    int64_t id = start((Order){MOVE_RESIZE, 0, SPAN_ALL, {WIDTH_DAY, 1}, .shadow = LEASE});

    advance(id, PHASE_SHADOWING);
    plant(id, DESTINATION, 0, 20, clock_write_time());
    world_check(world.director);
    REQUIRE(finish(id).findings.mended == 1);
}

static void a_write_straight_to_the_origin_stops_the_reclaim(void)
{
    write_keys(0, 4);
    int64_t id = start_migration(0);

    finish(id);
    plant(id, SOURCE, 0, 20, clock_write_time());
    Move move = finish_with(id, COMMAND_RECLAIM);
    REQUIRE(move.phase == PHASE_COMPLETED && strstr(move.note, "id=20) is only in the source"));

    REQUIRE(finish_with(id, COMMAND_MEND).note == NULL && peek(id, DESTINATION, 0, 20) != NULL);
    REQUIRE(finish_with(id, COMMAND_RECLAIM).phase == PHASE_RECLAIMED && peek_origin(20) == NULL);
    erase_keys(20, 22);
}

static void a_write_to_the_origin_after_the_check_stays_there(void)
{
    write_keys(0, 4);
    int64_t id = start_migration(0);

    finish(id);
    command_move(id, COMMAND_RECLAIM);
    advance(id, PHASE_CLOSING);
    write_keys(4, 6);
    plant(id, SOURCE, 0, 20, clock_write_time());

    Move move = finish(id);
    REQUIRE(move.phase == PHASE_RECLAIMED && move.note != NULL && strstr(move.note, "id=20)"));
    REQUIRE(peek_origin(20) != NULL && peek_origin(0) == NULL && peek_origin(4) == NULL);
}

const Scenario verify_scenarios[] = {
    SCENARIO(an_extra_row_is_removed, false),
    SCENARIO(a_tenant_that_only_the_target_has_is_verified, true),
    SCENARIO(a_bare_extra_key_is_removed, false),
    SCENARIO(a_row_that_only_one_replica_has_is_copied, false),
    SCENARIO(verification_waits_for_a_replica_and_says_so, false),
    SCENARIO(a_write_between_the_two_readings_is_not_taken_for_extra, false),
    SCENARIO(verification_ends_on_a_busy_range, false),
    SCENARIO(a_repairer_that_slept_through_the_reclaim_does_no_harm, false),
    SCENARIO(removing_an_extra_cell_hides_no_write_that_is_on_its_way, false),
    SCENARIO(a_tombstone_in_the_way_starts_the_move_again, false),
    SCENARIO(a_wrong_value_starts_the_move_again, false),
    SCENARIO(a_move_that_cannot_be_mended_stops_and_says_why, false),
    SCENARIO(a_row_that_expires_meanwhile_is_no_difference, false),
    SCENARIO(a_shadow_read_stops_the_switch, false),
    SCENARIO(a_write_straight_to_the_origin_stops_the_reclaim, true),
    SCENARIO(a_write_to_the_origin_after_the_check_stays_there, true),
    {0},
};
