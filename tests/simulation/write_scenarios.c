/*
 * Traps for writes during and after a move: old ones that come again, and ones that fail half way.
 */
#include "script.h"

#include "move/run/move_command.h"
#include "rows/read/read.h"

static void do_as_director(Deed *deed)
{
    deed->actor = world.director;
    MUST(deed_do(deed, &world.error));
}

/* Deletes some of its rows by their keys, and some by a range. */
static Deed write_and_delete(void)
{
    Deed write = {DEED_WRITE, 0, 0, 12};

    do_as_director(&write);
    do_as_director(&(Deed){DEED_ERASE_FOUND, 0, 0});
    erase_keys(2, 4);
    return write;
}

static void a_replay_meets_the_tombstones_of_a_mirrored_source(void)
{
    Deed write = write_and_delete();

    finish(start_migration(0));
    do_as_director(&write);
}

static void a_replay_just_before_the_switch_is_judged(void)
{
    Deed write = write_and_delete();
    int64_t id = start_resize(WIDTH_DAY);
    Actor *worker = worker_at_end_of(PHASE_VERIFYING, id);

    do_as_director(&write);
    resume(worker);
}

static void a_replay_meets_the_tombstones_of_each_retained_source(void)
{
    Deed write = write_and_delete();
    int64_t first = start_migration(TABLE_WIDE);

    finish(first);
    REQUIRE(close_and_finish(first).phase == PHASE_RETAINED);
    do_as_director(&(Deed){DEED_ERASE_FOUND, 0, 1});
    finish(start_resize(WIDTH_WEEK));
    finish(start_resize(WIDTH_DAY));
    do_as_director(&write);
}

static void reclaim_now(int64_t id)
{
    Move move = world_move(id);

    MUST(move_command_of_operator(world.director->table, &move, COMMAND_RECLAIM, false,
                                  &world.error));
    REQUIRE(finish(id).phase == PHASE_RECLAIMED);
}

static void a_range_delete_is_carried_past_a_source_that_is_gone(void)
{
    Deed write = {DEED_WRITE, 0, 0, 12};

    do_as_director(&write);
    erase_keys(2, 4);

    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    reclaim_now(id);
    do_as_director(&write);
}

static void a_replay_that_slept_through_the_reclaim_hides_nothing(void)
{
    Deed write = write_and_delete();
    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    close_and_finish(id);

    Actor *sleeper = deed_until("replay.before_reading", write);

    reclaim_now(id);
    resume_until(NULL, sleeper);
    REQUIRE(task_await(&sleeper->task, &world.error) == STATUS_WAIT);
}

static void an_origin_does_not_judge_for_a_tenant_that_left_it_earlier(void)
{
    Deed write = {DEED_WRITE, 0, 0, 12};

    do_as_director(&write);

    int64_t own = start_migration(0);

    finish(own);
    reclaim_now(own);

    int64_t table_wide = start_migration(TABLE_WIDE);

    finish(table_wide);
    close_and_finish(table_wide);
    finish(start_resize(WIDTH_DAY));
    do_as_director(&write);
    reclaim_now(table_wide);
}

static void a_retained_bucket_outlasts_the_reclaim_of_its_other_part(void)
{
    Deed write = write_and_delete();
    int64_t first = start((Order){MOVE_RESIZE, 0, keys_span(0, 6), {WIDTH_DAY, 1}});
    int64_t second = start((Order){MOVE_RESIZE, 0, keys_span(6, KEY_COUNT), {WIDTH_DAY, 1}});

    finish(first);
    close_and_finish(first);
    finish(second);
    reclaim_now(second);
    write.end = 6;
    do_as_director(&write);
}

static bool shows(int key)
{
    Table *table = world.director->table;
    Row row = row_of(key, 0, false, &world.arena);
    Read read = {
        tenant_cells(0),
        key_range_of_prefix(table->schema, row, table->schema->clustering_count, &world.arena)};
    Rows rows;

    MUST(table_read(table, &read, 1, &(Cursor){NULL, 1}, &world.arena, &rows, &world.error));
    return rows.count > 0;
}

static void die_between_the_sides(Deed deed)
{
    kill_actor(
        deed_until(deed.kind == DEED_WRITE ? "write.before_mirror" : "delete.between_sides", deed));
}

static void a_dead_writers_row_that_was_shown_outlasts_the_switch(void)
{
    write_keys(0, 4);

    int64_t id = start_resize(WIDTH_DAY);
    Actor *worker = worker_until("steer.before_switch", id);

    die_between_the_sides((Deed){DEED_WRITE, 0, 20, 21});
    die_between_the_sides((Deed){DEED_ERASE_FOUND, 0, 1});
    REQUIRE(shows(20) && !shows(1));
    resume_until("settle.after_barrier", worker);
    REQUIRE(world_move(id).phase == PHASE_COMPLETED && shows(20) && !shows(1));
    resume(worker);
}

static void a_write_that_dies_during_the_switch_is_settled(void)
{
    write_keys(0, 4);

    int64_t id = start_resize(WIDTH_DAY);
    Actor *worker = worker_at_end_of(PHASE_VERIFYING, id);

    die_between_the_sides((Deed){DEED_WRITE, 0, 20, 21});
    die_between_the_sides((Deed){DEED_ERASE_FOUND, 0, 1});
    resume(worker);
    REQUIRE(world_move(id).phase == PHASE_COMPLETED && shows(20) && !shows(1));
}

static void a_dead_writer_does_not_stop_the_reclaim(void)
{
    write_keys(0, 4);

    int64_t id = start_migration(0);

    finish(id);
    die_between_the_sides((Deed){DEED_WRITE, 0, 20, 21});
    die_between_the_sides((Deed){DEED_ERASE_FOUND, 0, 1});
    REQUIRE(finish_with(id, COMMAND_RECLAIM).phase == PHASE_RECLAIMED && shows(20));
}

static void an_erase_finds_a_row_that_only_the_source_got(void)
{
    int64_t id = start_migration(0);

    finish(id);
    die_between_the_sides((Deed){DEED_WRITE, 0, 20, 21});
    REQUIRE(peek(id, SOURCE, 0, 20) != NULL);
    do_as_director(&(Deed){DEED_ERASE_FOUND, 0, 20});
    REQUIRE(peek(id, SOURCE, 0, 20) == NULL);
}

const Scenario write_scenarios[] = {
    SCENARIO(a_replay_meets_the_tombstones_of_a_mirrored_source, true),
    SCENARIO(a_replay_just_before_the_switch_is_judged, false),
    SCENARIO(a_replay_meets_the_tombstones_of_each_retained_source, true),
    SCENARIO(a_range_delete_is_carried_past_a_source_that_is_gone, false),
    SCENARIO(a_replay_that_slept_through_the_reclaim_hides_nothing, false),
    SCENARIO(an_origin_does_not_judge_for_a_tenant_that_left_it_earlier, true),
    SCENARIO(a_retained_bucket_outlasts_the_reclaim_of_its_other_part, false),
    SCENARIO(a_dead_writers_row_that_was_shown_outlasts_the_switch, false),
    SCENARIO(a_write_that_dies_during_the_switch_is_settled, false),
    SCENARIO(a_dead_writer_does_not_stop_the_reclaim, true),
    SCENARIO(an_erase_finds_a_row_that_only_the_source_got, true),
    {0},
};
