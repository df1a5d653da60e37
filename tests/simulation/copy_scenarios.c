/* Traps in mirroring, copying and reclaiming. */
#include "move/pass/check.h"
#include "script.h"
#include "store/stamped_row.h"

static void a_width_changed_and_changed_back(void)
{
    write_keys(0, KEY_COUNT);
    finish(start((Order){MOVE_RESIZE, 0, keys_span(4, 10), {WIDTH_DAY, 1}}));
    erase_keys(6, 8);
    finish(start((Order){MOVE_RESIZE, 0, keys_span(4, 10), {WIDTH_MONTH, 1}}));
}

static void a_partly_live_bucket_keeps_its_rows_and_its_entry(void)
{
    int64_t id;

    write_keys(0, 16);
    id = start((Order){MOVE_RESIZE, 0, keys_span(4, 10), {WIDTH_DAY, 1}});
    finish(id);
    REQUIRE(finish_with(id, COMMAND_RECLAIM).phase == PHASE_RECLAIMED);
}

static void a_late_event_is_mirrored(void)
{
    int64_t id = start_resize(WIDTH_DAY);

    advance(id, PHASE_VERIFYING);
    write_keys(0, 2);
    finish(id);
}

static void a_delete_passes_a_bucket_that_the_copier_is_about_to_open(void)
{
    write_keys(0, 4);
    int64_t id = start_resize(WIDTH_DAY);
    Actor *copier = worker_until("copy.read", id);

    erase_keys(0, 2);
    finish(id);
    resume(copier);
}

static void a_delete_that_was_cut_off_is_not_replayed_in_a_later_generation(void)
{
    write_keys(0, 4);
    kill_actor(deed_until("delete.recorded", (Deed){DEED_ERASE, 0, 0, 4}));

    Move move = finish(start_resize(WIDTH_DAY));
    REQUIRE(move.phase == PHASE_COMPLETED && move.failures == 0);
}

static void both_halves_of_a_write_have_one_timestamp_and_the_source_is_first(void)
{
    int64_t id = start_resize(WIDTH_DAY);

    advance(id, PHASE_MIRRORING);
    Actor *writer = deed_until("write.before_mirror", (Deed){DEED_WRITE, 0, 0, 1});

    REQUIRE(peek(id, SOURCE, 0, 0) != NULL && peek(id, DESTINATION, 0, 0) == NULL);
    resume(writer);

    const Schema *schema = world.director->table->schema;
    REQUIRE(cells_equal(peek(id, SOURCE, 0, 0), peek(id, DESTINATION, 0, 0),
                        stamp_index(schema, schema_row_size(schema))));
}

static void a_writer_that_slept_through_a_move_writes_again(void)
{
    Actor *writer = deed_until("write.before_rows", (Deed){DEED_WRITE, 0, 0, 4});
    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    finish_with(id, COMMAND_RECLAIM);
    resume(writer);
}

static void a_reader_that_slept_through_the_reclaim_reads_again(void)
{
    write_keys(0, 4);
    Actor *reader = deed_until("read.before_rows", (Deed){DEED_READ, 0, 0, KEY_COUNT});
    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    finish_with(id, COMMAND_RECLAIM);
    resume(reader);
}

static void cells_keep_their_own_write_times_and_ttls(void)
{
    enum { TTL = 1000 };
    const Schema *schema = world.director->table->schema;
    int64_t id = start_resize(WIDTH_DAY);

    advance(id, PHASE_MIRRORING);
    plant_row(id, SOURCE, 0, row_of(0, 10, false, &world.arena), 10, TTL);
    plant_row(id, SOURCE, 0, row_of(0, 20, true, &world.arena), 20, TTL_NONE);
    plant_row(id, SOURCE, 0, row_of(1, 30, false, &world.arena), 30, TTL_NONE);
    advance(id, PHASE_COPYING);
    REQUIRE(stamped_cells_newest(stamped_cells_of(
                &network.store, schema, peek(id, DESTINATION, 0, 1), &world.arena)) == 30);

    StampedCells stamped_cells =
        stamped_cells_of(&network.store, schema, peek(id, DESTINATION, 0, 0), &world.arena);
    REQUIRE(stamped_cells.count == 3 && stamped_cells.items[1].written == 20 &&
            stamped_cells.items[1].ttl == TTL_NONE);
    REQUIRE(stamped_cells.items[2].written == 10 && stamped_cells.items[2].ttl > TTL - 10 &&
            stamped_cells.items[2].ttl <= TTL);
    erase_keys(0, 2);
}

static void any_delete_beats_the_copy_of_a_bare_key(void)
{
    Cell *bare = row_of(0, 0, true, &world.arena);
    int64_t id = start_resize(WIDTH_DAY);

    bare[2] = bare[3] = CELL_UNSET;
    advance(id, PHASE_MIRRORING);
    plant_row(id, SOURCE, 0, bare, 10, TTL_NONE);
    REQUIRE(finish(id).failures == 0 && peek(id, DESTINATION, 0, 0) != NULL);

    plant_delete(id, DESTINATION, 0, 11);
    REQUIRE(peek(id, DESTINATION, 0, 0) == NULL);
}

static void a_generation_is_not_used_again_after_a_rollback(void)
{
    write_keys(0, 8);
    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    REQUIRE(finish_with(id, COMMAND_ROLLBACK).phase == PHASE_ROLLED_BACK);

    Move again = finish(start_resize(WIDTH_DAY));
    REQUIRE(again.phase == PHASE_COMPLETED && again.failures == 0);
}

static void a_rollback_keeps_what_was_written_and_deleted_after_the_switch(void)
{
    write_keys(0, 8);
    int64_t id = start_migration(0);

    finish(id);
    write_keys(8, 12);
    erase_keys(0, 2);
    MUST(deed_do(&(Deed){DEED_ERASE_FOUND, 0, 3, .actor = world.director}, &world.error));
    finish_with(id, COMMAND_ROLLBACK);
}

static void a_killed_erase_of_a_reference_is_finished_on_both_sides(void)
{
    Deed erase = {DEED_ERASE_FOUND, 0, 0, .actor = world.director};

    write_keys(0, 8);
    int64_t id = start_resize(WIDTH_DAY);

    finish(id);
    kill_actor(deed_until("delete.between_sides", erase));
    MUST(deed_do(&erase, &world.error));
    finish_with(id, COMMAND_ROLLBACK);
}

static void an_erase_of_a_reference_waits_for_a_write_between_its_entry_and_its_row(void)
{
    Deed erase = {DEED_ERASE_FOUND, 0, 0, .actor = actor_new()};
    Deed write = {DEED_WRITE, 0, 0, 1, .actor = actor_new()};

    write.actor->process.settings.lease = write.actor->process.entry.lease = MILLIS_FOREVER;
    actor_start(write.actor, &write.actor->task, deed_do, &write);
    resume_until("write.before_rows", write.actor);
    actor_start(erase.actor, &erase.actor->task, deed_do, &erase);
    fiber_sleep(LEASE);
    resume(write.actor);
    resume(erase.actor);
    MUST(deed_do(&erase, &world.error));
}

static void a_write_that_slept_through_an_erase_of_its_reference_can_be_found(void)
{
    Deed erase = {DEED_ERASE_FOUND, 0, 0, .actor = world.director};
    Actor *writer = deed_until("write.before_rows", (Deed){DEED_WRITE, 0, 0, 1});

    MUST(deed_do(&erase, &world.error));
    resume(writer);
    MUST(deed_do(&erase, &world.error));
}

static void migration_fills_the_references(void)
{
    write_keys(0, KEY_COUNT);
    REQUIRE(finish(start_migration(TABLE_WIDE)).phase == PHASE_COMPLETED);
}

static void the_source_answers_when_the_target_cannot_be_read(void)
{
    write_keys(0, 8);
    finish(start_migration(0));
    network.has_broken_buckets = true;
}

static void a_reclaim_leaves_nothing_even_from_a_fast_clock(void)
{
    TableCheck audit = {world.director->table, ALL_TENANTS};
    int64_t id = start_resize(WIDTH_DAY);
    Findings findings;
    uint64_t unused;

    write_keys(0, KEY_COUNT);
    finish(id);
    plant_row(id, SOURCE, 0, row_of(0, 0, false, &world.arena), INT64_MAX / 2, TTL_NONE);
    finish_with(id, COMMAND_RECLAIM);
    MUST(check_directory_entries(&audit, &findings, &unused, &world.error));
    REQUIRE(unused == 0 && findings.differing == 0);
}

const Scenario copy_scenarios[] = {
    SCENARIO(a_width_changed_and_changed_back, false),
    SCENARIO(a_partly_live_bucket_keeps_its_rows_and_its_entry, false),
    SCENARIO(a_late_event_is_mirrored, false),
    SCENARIO(a_delete_passes_a_bucket_that_the_copier_is_about_to_open, false),
    SCENARIO(a_delete_that_was_cut_off_is_not_replayed_in_a_later_generation, false),
    SCENARIO(both_halves_of_a_write_have_one_timestamp_and_the_source_is_first, false),
    SCENARIO(a_writer_that_slept_through_a_move_writes_again, false),
    SCENARIO(a_reader_that_slept_through_the_reclaim_reads_again, false),
    SCENARIO(cells_keep_their_own_write_times_and_ttls, false),
    SCENARIO(any_delete_beats_the_copy_of_a_bare_key, false),
    SCENARIO(a_generation_is_not_used_again_after_a_rollback, false),
    SCENARIO(a_rollback_keeps_what_was_written_and_deleted_after_the_switch, true),
    SCENARIO(a_killed_erase_of_a_reference_is_finished_on_both_sides, false),
    SCENARIO(an_erase_of_a_reference_waits_for_a_write_between_its_entry_and_its_row, false),
    SCENARIO(a_write_that_slept_through_an_erase_of_its_reference_can_be_found, false),
    SCENARIO(migration_fills_the_references, true),
    SCENARIO(the_source_answers_when_the_target_cannot_be_read, true),
    SCENARIO(a_reclaim_leaves_nothing_even_from_a_fast_clock, false),
    {0},
};
