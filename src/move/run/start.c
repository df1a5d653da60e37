#include "move/run/start.h"

#include "move/run/move_command.h"
#include "runtime/fault.h"
#include "table/router.h"

#include <inttypes.h>

/*
 * `asked` has the bounds as they were typed. Once a migration from or to `now` has switched, the
 * same words mean a different range of time, and so ask for a new move.
 */
static bool has_lapsed(const Move *move)
{
    return move->spec.kind == MOVE_MIGRATE && phase_has_switched(move->phase) &&
           strcasestr(move->asked, " now") != NULL;
}

static bool is_same_request(const Move *move, const Move *proposal)
{
    return strcmp(move->table_id, proposal->table_id) == 0 &&
           bytes_equal(move->key, proposal->key) && move->spec.kind == proposal->spec.kind &&
           strcmp(move->asked, proposal->asked) == 0 && move->command != COMMAND_ROLLBACK &&
           move->phase != PHASE_ROLLED_BACK && move->retained_until == 0 && !has_lapsed(move);
}

Status start_find_earlier(Store *store, const Move *proposal, Arena *arena, Move *earlier,
                          Error *error)
{
    ScopedArena scratch = {0};
    Moves moves;
    int64_t id = 0;

    TRY(moves_read(store, false, &scratch, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        id = is_same_request(&moves.items[i], proposal) ? moves.items[i].id : id;
    }
    *earlier = (Move){0};
    return id == 0 ? STATUS_OK : move_read(store, id, arena, earlier, error);
}

static bool is_in_the_way(const Move *other, const Move *proposal, const Route *route)
{
    if (strcmp(other->table_id, proposal->table_id) != 0) {
        return false;
    }
    /* A move that no worker has touched is not in the route yet. */
    if (other->phase == PHASE_PLANNED && bytes_equal(other->key, proposal->key) &&
        layouts_overlap(other->source, proposal->source)) {
        return true;
    }
    for (size_t i = 0; i < route->tenant_move_count; i++) {
        if (route->tenant_moves[i].move == other->id &&
            layouts_overlap(route->tenant_moves[i].source, proposal->source)) {
            return true;
        }
    }
    return proposal->spec.kind == MOVE_RELEASE;
}

const Move *start_find_rival(const Moves *moves, const Move *proposal, const Route *route)
{
    for (size_t i = 0; i < moves->count; i++) {
        if (is_in_the_way(&moves->items[i], proposal, route)) {
            return &moves->items[i];
        }
    }
    return NULL;
}

static Status clear_way(Table *table, const Move *other, const MoveWorkerSettings *settings,
                        Arena *arena, Error *error)
{
    bool is_kept = other->phase == PHASE_COMPLETED && other->command != COMMAND_ROLLBACK;
    Move ended;

    if (other->phase < PHASE_COMPLETED || other->command == COMMAND_RESTART) {
        return FAIL(error,
                    "move %" PRId64 " is under way in the same time: pail work finishes it, and "
                    "pail move %" PRId64 " rollback undoes it",
                    other->id, other->id);
    }
    if (other->paused && other->phase > PHASE_COMPLETED && !phase_has_ended(other->phase)) {
        return FAIL(error,
                    "move %" PRId64 " is paused in the same time, and would go on deleting. Unless "
                    "that is for a legal hold (see pail hold), run pail move %" PRId64 " resume",
                    other->id, other->id);
    }
    if (is_kept && other->from_origin) {
        return FAIL(error,
                    "move %" PRId64 " still keeps that time in the origin: run pail move %" PRId64
                    " close first, or reclaim",
                    other->id, other->id);
    }
    TRY(move_command_send(table->store, other->id,
                          other->command == COMMAND_ROLLBACK || !phase_has_switched(other->phase)
                              ? COMMAND_ROLLBACK
                              : COMMAND_RECLAIM,
                          false, error));
    return move_worker_run(table, other->id, settings, arena, &ended, error);
}

Status start_move(Table *table, Move *proposal, const MoveWorkerSettings *settings, Error *error)
{
    Store *store = table->store;
    ScopedArena arena = {0};
    Route route;
    Moves moves;

    TRY(route_look_up(table, registry_tenant(table, proposal->key, &arena), &arena, &route, error));
    TRY(moves_read(store, false, &arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        if (is_in_the_way(&moves.items[i], proposal, &route)) {
            TRY(clear_way(table, &moves.items[i], settings, &arena, error));
        }
    }

    TRY(control_state_reserve(store, COUNTER_MOVES, 1, &proposal->id, error));
    TRY(control_state_reserve(store, COUNTER_GENERATIONS, 1, &proposal->spec.generation, error));
    proposal->phase_began = clock_wall_micros();
    FAULT_POINT("start.before_record", error);
    return move_write(store, proposal, error);
}

static bool has_table(const Move *move, const Definition *tables, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(tables[i].id, move->table_id) == 0) {
            return true;
        }
    }
    return false;
}

/* The moves are read before the tables, so a move's table is missing only if it was dropped. */
Status start_forget_dropped(Store *store, Arena *arena, Error *error)
{
    Definition *tables;
    size_t count;
    Moves moves;

    TRY(moves_read(store, true, arena, &moves, error));
    TRY(definition_read_all(store, arena, &tables, &count, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];

        if (!has_table(move, tables, count)) {
            TRY(work_units_remove(store, &move->spec, error));
            TRY(move_remove(store, move, error));
        }
    }
    return STATUS_OK;
}
