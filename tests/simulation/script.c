#include "script.h"

#include "move/plan/proposal.h"
#include "rows/index/directory.h"
#include "table/router.h"

void write_keys(int first, int end)
{
    MUST(deed_do(&(Deed){DEED_WRITE, 0, first, end, .actor = world.director}, &world.error));
}

void erase_keys(int first, int end)
{
    MUST(deed_do(&(Deed){DEED_ERASE, 0, first, end, .actor = world.director}, &world.error));
}

int64_t start(Order order)
{
    int64_t id;

    order.keep = DEFAULT_KEEP;
    MUST(order_place(world.director, order, &id, &world.error));
    REQUIRE(id != 0);
    return id;
}

int64_t start_resize(Width width)
{
    return start((Order){MOVE_RESIZE, 0, SPAN_ALL, {width, 1}});
}

int64_t start_migration(int tenant)
{
    return start((Order){MOVE_MIGRATE, tenant, SPAN_ALL});
}

static Actor *await_hold(Actor *actor)
{
    while (actor->machine.hold_point != NULL) {
        if (!actor->task.running) {
            simulation_fail("%s was never reached", actor->machine.hold_point);
        }
        fiber_sleep(1);
    }
    return actor;
}

Actor *deed_until(const char *point, Deed deed)
{
    Deed *kept = ARENA_NEW(&world.arena, Deed);

    *kept = deed;
    kept->actor = actor_new();
    kept->actor->machine.hold_point = point;
    actor_start(kept->actor, &kept->actor->task, deed_do, kept);
    return await_hold(kept->actor);
}

typedef struct Assignment {
    Actor *actor;
    int64_t id;
} Assignment;

static Status work(void *argument, Error *error)
{
    const Assignment *assignment = argument;
    MoveWorkerSettings settings = world_worker_settings();
    Move move;

    return move_worker_run(assignment->actor->table, assignment->id, &settings, &world.arena, &move,
                           error);
}

static Actor *start_worker(Machine machine, int64_t id)
{
    Assignment *assignment = ARENA_NEW(&world.arena, Assignment);
    Actor *actor = actor_new();

    *assignment = (Assignment){actor, id};
    actor->machine = machine;
    actor_start(actor, &actor->task, work, assignment);
    return await_hold(actor);
}

Actor *worker_until(const char *point, int64_t id)
{
    return start_worker((Machine){.hold_point = point}, id);
}

static int64_t watched_move;
static Phase watched_phase;

static bool is_in_watched_phase(void)
{
    return world_move(watched_move).phase == watched_phase;
}

Actor *worker_at_end_of(Phase phase, int64_t id)
{
    watched_move = id;
    watched_phase = phase;
    return start_worker(
        (Machine){.hold_point = "steer.before_step", .hold_condition = is_in_watched_phase}, id);
}

void resume_until(const char *point, Actor *actor)
{
    actor->machine = (Machine){.hold_point = point};
    await_hold(actor);
}

void resume(Actor *actor)
{
    resume_until(NULL, actor);
    MUST(task_await(&actor->task, &world.error));
}

void kill_actor(Actor *actor)
{
    actor->machine = (Machine){.is_dead = true};
    REQUIRE(task_await(&actor->task, &world.error) != STATUS_OK);
}

void advance(int64_t id, Phase phase)
{
    kill_actor(worker_at_end_of(phase, id));
}

Move finish(int64_t id)
{
    MUST(work(&(Assignment){world.director, id}, &world.error));
    return world_move(id);
}

void command_move(int64_t id, MoveCommand command)
{
    Move move = world_move(id);

    MUST(command == COMMAND_RECLAIM
             ? move_command_of_operator(world.director->table, &move, command, false, &world.error)
             : move_command_send(&network.store, id, command, false, &world.error));
}

Move finish_with(int64_t id, MoveCommand command)
{
    command_move(id, command);
    return finish(id);
}

Move close_and_finish(int64_t id)
{
    MUST(move_command_close(&network.store, id, false, &world.error));
    return finish(id);
}

static Layout find_side(int64_t id, Side side, int tenant)
{
    Route route;

    MUST(route_look_up(world.director->table, tenant_cells(tenant), &world.arena, &route,
                       &world.error));
    const TenantMove *tenant_move = route_tenant_move(&route, world_move(id).spec.generation);

    REQUIRE(tenant_move != NULL);
    return side == SOURCE ? tenant_move->source : tenant_move->destination;
}

static Slice find_row(int64_t id, Side side, int tenant, Row row)
{
    Slice slice;

    REQUIRE(table_row_slice(world.director->table, tenant_cells(tenant),
                            find_side(id, side, tenant), row, &world.arena, &slice));
    return slice;
}

void plant_row(int64_t id, Side side, int tenant, Row row, int64_t timestamp, int32_t ttl)
{
    Table *table = world.director->table;
    Instant instant = table_instant_of(table, row);
    Slice slice = find_row(id, side, tenant, row);
    Bucket bucket =
        segment_bucket_at(layout_segment_at(find_side(id, side, tenant), instant), instant);

    if (bucket.location == LOCATION_BUCKETS) {
        MUST(directory_reopen(table, tenant_cells(tenant), &bucket, &world.error));
    }
    MUST(store_write(network.database, slice.relation,
                     &(Write){slice.partition, row, timestamp, ttl}, 1, CONSISTENCY_ALL,
                     &world.error));
}

void plant_delete(int64_t id, Side side, int key, int64_t timestamp)
{
    Slice slice = find_row(id, side, 0, row_of(key, 0, false, &world.arena));

    MUST(store_erase(network.database, &slice, 1, timestamp, CONSISTENCY_ALL, &world.error));
}

static Row read_slice(Slice slice)
{
    Scan scan = {slice, .limit = 1, .stamped = true};
    Page page;

    MUST(store_scan(network.database, &scan, &world.arena, &page, &world.error));
    return page.count > 0 ? page.rows[0] : NULL;
}

Row peek(int64_t id, Side side, int tenant, int key)
{
    return read_slice(find_row(id, side, tenant, row_of(key, 0, false, &world.arena)));
}

Row peek_origin(int key)
{
    const Schema *schema = world.director->table->schema;
    Row row = row_of(key, 0, false, &world.arena);

    return read_slice(
        (Slice){schema, tenant_cells(0),
                key_range_of_prefix(schema, row, schema->clustering_count, &world.arena)});
}
