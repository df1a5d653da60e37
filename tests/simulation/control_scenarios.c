/* Traps in phases, checkpoints, and moves that meet. */
#include "rows/read/partition_sizes.h"
#include "script.h"
#include "table/router.h"

static void a_move_waits_for_a_write_under_way(void)
{
    Actor *writer = actor_new();
    Deed deed = {DEED_WRITE, 0, 0, 4, .actor = writer};

    writer->process.settings.lease = writer->process.entry.lease = MILLIS_FOREVER;
    actor_start(writer, &writer->task, deed_do, &deed);
    resume_until("write.before_rows", writer);

    int64_t id = start_resize(WIDTH_DAY);
    Actor *worker = worker_until(NULL, id);

    fiber_sleep(10 * LEASE);
    REQUIRE(world_move(id).phase == PHASE_PLANNED);
    resume(writer);
    resume(worker);
}

static void a_copy_resumes_inside_its_partition(void)
{
    write_keys(0, TARGET_ROWS);
    int64_t id = start_resize(WIDTH_YEAR);

    advance(id, PHASE_MIRRORING);
    Actor *worker = worker_until("copy.before_rows", id);

    resume_until("copy.read", worker);
    kill_actor(worker);
    network.rows_written = 0;
    finish(id);
    REQUIRE(network.rows_written == TARGET_ROWS - world_worker_settings().largest_page);
}

static void workers_share_one_tenants_time(void)
{
    write_keys(0, KEY_COUNT);
    int64_t id = start_migration(0);
    Actor *first = worker_until("copy.read", id);
    Move move = world_move(id);
    WorkUnits shares;

    MUST(work_units_read(network.database, &move, &world.arena, &shares, &world.error));
    REQUIRE(shares.count == 1 + move.spec.range_count);
    REQUIRE(finish(id).findings.size.rows == KEY_COUNT);
    resume(first);
}

static void a_worker_that_slept_in_an_old_phase_cannot_bring_it_back(void)
{
    write_keys(0, 4);
    int64_t id = start_resize(WIDTH_DAY);

    advance(id, PHASE_PLANNED);
    Actor *before_check = worker_until("settle.before_reading", id);
    Actor *before_write = worker_until("settle.before_registry", id);
    Actor *before_step = worker_at_end_of(PHASE_COPYING, id);

    finish(id);
    finish_with(id, COMMAND_RECLAIM);
    write_keys(4, 8);
    resume(before_check);
    resume(before_write);
    resume(before_step);
    REQUIRE(world_move(id).phase == PHASE_RECLAIMED);

    Table *table = world.director->table;
    Registration own;

    MUST(registry_read(table, registry_key(table, tenant_cells(0), &world.arena), &world.arena,
                       &own, &world.error));
    REQUIRE(own.move_entry_count == 0);
    REQUIRE(own.past_move_count == 1 && own.past_moves->stage == STAGE_RECLAIMED);
}

static void a_planner_that_slept_does_not_change_the_plan(void)
{
    write_keys(0, 16);
    int64_t id = start_migration(TABLE_WIDE);
    Actor *sleeper = worker_until("plan.before_tailoring", id);

    write_keys(16, KEY_COUNT);
    finish(id);
    resume(sleeper);
    world_check(actor_new());
}

static Status require_small(void *context, const Cell *tenant, const PartitionSize *partition,
                            Error *error)
{
    (void)context;
    (void)tenant;
    return partition->size.rows <= TARGET_ROWS ? STATUS_OK : FAIL(error, "a partition is wide");
}

static void a_node_with_a_filter_learns_of_tailored_tenants(void)
{
    Actor *process = actor_new();
    Route route;

    write_keys(0, 16);
    for (int64_t other = 0; other < 40; other++) {
        Cell tenant = cell_of_bigint(&world.arena, other);

        MUST(route_look_up(process->table, &tenant, &world.arena, &route, &world.error));
    }
    finish(start_migration(TABLE_WIDE));
    world_check(process);
    MUST(partition_sizes_each(process->table, tenant_cells(0), require_small, NULL, &world.error));
}

/* As if two operators had looked for a rival at the same moment. */
static int64_t start_twin(int64_t id)
{
    Store *store = network.database;
    Move twin = world_move(id);

    twin.record_version = 0;
    MUST(control_state_reserve(store, COUNTER_MOVES, 1, &twin.id, &world.error));
    MUST(control_state_reserve(store, COUNTER_GENERATIONS, 1, &twin.spec.generation, &world.error));
    MUST(move_write(store, &twin, &world.error));
    return twin.id;
}

static void two_moves_never_have_the_same_time(void)
{
    write_keys(0, 8);
    int64_t first = start_resize(WIDTH_DAY);
    int64_t second = start_twin(first);

    advance(first, PHASE_COPYING);
    REQUIRE(finish(second).phase == PHASE_ROLLED_BACK);
    REQUIRE(finish(first).phase == PHASE_COMPLETED);
}

static void a_move_whose_source_has_gone_is_refused(void)
{
    write_keys(0, 8);
    int64_t first = start_resize(WIDTH_DAY);
    int64_t second = start_twin(first);

    finish(first);
    finish_with(first, COMMAND_RECLAIM);
    REQUIRE(finish(second).phase == PHASE_ROLLED_BACK);
}

static void a_table_wide_move_waits_for_a_tenants(void)
{
    write_keys(0, 8);
    int64_t own = start_migration(0);

    advance(own, PHASE_PLANNED);
    int64_t all = start_migration(TABLE_WIDE);
    Actor *worker = worker_until(NULL, all);

    fiber_sleep(10 * LEASE);
    REQUIRE(world_move(all).phase == PHASE_PLANNED);
    finish(own);
    resume(worker);
}

static void a_tenant_that_rolls_back_under_a_table_wide_move_keeps_its_rows(void)
{
    write_keys(0, 8);
    int64_t own = start_migration(0);

    finish(own);
    int64_t all = start_migration(TABLE_WIDE);

    finish(all);
    finish_with(own, COMMAND_ROLLBACK);
    finish_with(all, COMMAND_RECLAIM);
}

static void a_paused_move_stands_still_and_a_rate_is_kept(void)
{
    enum { RATE = 16, PASSES = 3 };

    write_keys(0, KEY_COUNT);
    int64_t id = start_resize(WIDTH_DAY);
    Millis began = clock_steady();

    MUST(move_command_rate(&network.store, id, RATE, &world.error));
    Actor *worker = worker_until("copy.read", id);

    MUST(move_command_pause(&network.store, id, true, &world.error));
    resume(worker);
    REQUIRE(finish(id).phase == PHASE_COPYING);

    MUST(move_command_pause(&network.store, id, false, &world.error));
    REQUIRE(finish(id).phase == PHASE_COMPLETED);
    REQUIRE(clock_steady() - began >= (PASSES * KEY_COUNT - RATE) * 1000 / RATE);
}

const Scenario control_scenarios[] = {
    SCENARIO(a_move_waits_for_a_write_under_way, false),
    SCENARIO(a_copy_resumes_inside_its_partition, false),
    SCENARIO(workers_share_one_tenants_time, true),
    SCENARIO(a_worker_that_slept_in_an_old_phase_cannot_bring_it_back, false),
    SCENARIO(a_planner_that_slept_does_not_change_the_plan, true),
    SCENARIO(a_node_with_a_filter_learns_of_tailored_tenants, true),
    SCENARIO(two_moves_never_have_the_same_time, false),
    SCENARIO(a_move_whose_source_has_gone_is_refused, false),
    SCENARIO(a_table_wide_move_waits_for_a_tenants, true),
    SCENARIO(a_tenant_that_rolls_back_under_a_table_wide_move_keeps_its_rows, true),
    SCENARIO(a_paused_move_stands_still_and_a_rate_is_kept, false),
    {0},
};
