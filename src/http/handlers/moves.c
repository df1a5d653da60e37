/* Watching and steering moves. */
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "move/record/move_progress.h"
#include "move/run/move_command.h"

#include <inttypes.h>

enum { DEFAULT_COUNT = 100, MOST_COUNT = 10000 };

static json_t *json_of_actions(const Move *move)
{
    json_t *actions = json_array();
    bool is_wished_for = move->command == COMMAND_ROLLBACK || move->command == COMMAND_RECLAIM;

    if (move->paused && !phase_has_ended(move->phase)) {
        json_array_append_new(actions, json_string("resume"));
    } else if (!phase_has_ended(move->phase) && !move_is_at_rest(move)) {
        json_array_append_new(actions, json_string("pause"));
    }
    if (move_can_turn_back(move) && !is_wished_for) {
        json_array_append_new(actions, json_string("rollback"));
    }
    if (move->phase == PHASE_COMPLETED && !is_wished_for && move->mirrored_since != 0) {
        json_array_append_new(actions, json_string("close"));
    }
    if ((move->phase == PHASE_COMPLETED && !is_wished_for) ||
        (move->phase == PHASE_RETAINED && move_is_at_rest(move))) {
        json_array_append_new(actions, json_string("reclaim"));
    }
    return actions;
}

static json_t *json_of_sum(uint64_t sum)
{
    return sum == 0 ? json_null() : json_sprintf("%016" PRIx64, sum);
}

static Status describe(Call *call, const Move *move, json_t **described, Error *error)
{
    Store *store = call->worker->store;
    Membership membership = {0};
    MoveProgress progress;

    if (!phase_has_ended(move->phase) && !move_is_at_rest(move)) {
        TRY(membership_read(store, &call->arena, &membership, error));
    }
    TRY(move_progress_read(store, move, membership, &call->arena, &progress, error));
    *described = JSON_OBJECT(
        {"id", json_integer(move->id)}, {"table", json_of_text(move->table)},
        {"tenant", json_of_text(move->tenant)},
        {"kind", json_string(move_kind_names[move->spec.kind])},
        {"request", json_of_text(move->asked)}, {"by_autopilot", json_boolean(move->by_autopilot)},
        {"phase", json_string(phase_names[move->phase])},
        {"since", json_of_instant(move->phase_began / MICROS_PER_MILLI)},
        {"paused", json_boolean(move->paused)}, {"rows", json_of_count(progress.rows)},
        {"total", json_of_count(progress.total)}, {"rate", json_of_count(progress.rate)},
        {"workers", json_of_count(progress.workers)},
        {"seconds_left",
         progress.left < 0 ? json_null() : json_integer(progress.left / MILLIS_PER_SECOND)},
        {"mended", json_of_count(move->findings.mended)},
        {"source_checksum", json_of_sum(progress.source_sum)},
        {"target_checksum", json_of_sum(progress.destination_sum)},
        {"waiting", json_of_text(progress.waiting)}, {"note", json_of_text(move->note)},
        {"actions", json_of_actions(move)});
    return STATUS_OK;
}

void moves_begin_answer(Call *call)
{
    call->status = HTTP_STATUS_ACCEPTED;
    call_add_list(call, "moves");
}

Status moves_add_move(Call *call, const Move *move, Error *error)
{
    json_t *described;

    TRY(describe(call, move, &described, error));
    json_array_append_new(json_object_get(call->document, "moves"), described);
    return STATUS_OK;
}

Status moves_list(Call *call, Error *error)
{
    json_t *list = call_add_list(call, "moves");
    uint64_t limit = DEFAULT_COUNT;
    Moves moves;

    TRY(parameter_count(&call->parameters, "limit", 1, MOST_COUNT, &limit, error));
    TRY(moves_read(call->worker->store, true, &call->arena, &moves, error));
    for (size_t i = moves.count; i > 0; i--) {
        const Move *move = &moves.items[i - 1];
        bool is_wanted =
            access_allows_table(&call->bearer, move->table) &&
            (call->table == NULL || strcmp(move->table_id, call->table->definition.id) == 0);
        bool is_active =
            !phase_has_ended(move->phase) && (!move_is_at_rest(move) || move->from_origin);

        if (is_wanted && (is_active || json_array_size(list) < limit)) {
            TRY(moves_add_move(call, move, error));
        }
    }
    return STATUS_OK;
}

static Status find_move(Call *call, Move *move, Error *error)
{
    uint64_t id = 0;

    TRY(parameter_count(&call->parameters, "id", 1, INT64_MAX, &id, error));

    Status status =
        as_conflict(move_read(call->worker->store, (int64_t)id, &call->arena, move, error), error);

    if (status == STATUS_CONFLICT) {
        call->status = HTTP_STATUS_NOT_FOUND;
    }
    TRY(status);
    if (!access_allows_table(&call->bearer, move->table)) {
        return REFUSE(call, FORBIDDEN, error, "the move is of another table than the token's");
    }
    return STATUS_OK;
}

Status moves_show(Call *call, Error *error)
{
    Move move;

    TRY(find_move(call, &move, error));
    return describe(call, &move, &call->document, error);
}

Status moves_rate(Call *call, Error *error)
{
    uint64_t max_rate = UINT64_MAX;
    Move move;

    TRY(find_move(call, &move, error));
    TRY(parameter_count(&call->parameters, "max_rate", 0, INT32_MAX, &max_rate, error));
    if (max_rate == UINT64_MAX) {
        return MISUSE(error, "give max_rate");
    }
    TRY(as_conflict(move_command_rate(call->worker->store, move.id, max_rate, error), error));
    return moves_show(call, error);
}

Status moves_act(Call *call, Error *error)
{
    enum { PAUSE, RESUME, CLOSE };
    static const char *const actions[] = {"pause",   "resume", "close", "rollback",
                                          "reclaim", "mend",   NULL};
    static const MoveCommand wishes[] = {COMMAND_NONE,     COMMAND_NONE,    COMMAND_RECLAIM,
                                         COMMAND_ROLLBACK, COMMAND_RECLAIM, COMMAND_MEND};
    bool destination_wins = false;
    size_t action = PAUSE;
    Move move;

    TRY(parameter_choice(&call->parameters, "action", actions, &action, error));
    TRY(parameter_flag(&call->parameters, "target_wins", &destination_wins, error));
    if (destination_wins && wishes[action] != COMMAND_RECLAIM) {
        return MISUSE(error, "target_wins goes with reclaim or close");
    }
    TRY(find_move(call, &move, error));
    if (action <= RESUME) {
        TRY(as_conflict(move_command_pause(call->worker->store, move.id, action == PAUSE, error),
                        error));
    } else if (action == CLOSE) {
        TRY(as_conflict(move_command_close(call->worker->store, move.id, destination_wins, error),
                        error));
    } else {
        TRY(call_open_table(call, move.table, error));
        TRY(as_conflict(
            move_command_of_operator(call->table, &move, wishes[action], destination_wins, error),
            error));
    }
    call->status = HTTP_STATUS_ACCEPTED;
    return moves_show(call, error);
}
