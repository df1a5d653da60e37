/* Routes that list and steer moves. */
#include "admin/moves.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"

#include <inttypes.h>

enum { DEFAULT_COUNT = 100, MOST_COUNT = 10000 };

static json_t *json_of_actions(const Move *move)
{
    json_t *actions = json_array();
    bool is_commanded = move->command == COMMAND_ROLLBACK || move->command == COMMAND_RECLAIM;

    if (move->paused && !phase_has_ended(move->phase)) {
        json_array_append_new(actions, json_string("resume"));
    } else if (!phase_has_ended(move->phase) && !move_is_at_rest(move)) {
        json_array_append_new(actions, json_string("pause"));
    }
    if (move_can_turn_back(move) && !is_commanded) {
        json_array_append_new(actions, json_string("rollback"));
    }
    if (move->phase == PHASE_COMPLETED && !is_commanded && move->mirrored_since != 0) {
        json_array_append_new(actions, json_string("close"));
    }
    if ((move->phase == PHASE_COMPLETED && !is_commanded) ||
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
    MoveProgress progress;

    TRY(admin_read_progress(&call->admin, move, &progress, error));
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
    call->status = HTTP_CODE_ACCEPTED;
    call_add_list(call, "moves");
}

Status moves_add_move(void *context, const Move *move, Error *error)
{
    Call *call = context;
    json_t *described;

    TRY(describe(call, move, &described, error));
    json_array_append_new(json_object_get(call->document, "moves"), described);
    return STATUS_OK;
}

Status moves_read_options(const Call *call, MoveOptions *options, Error *error)
{
    const Parameters *parameters = &call->parameters;

    *options = (MoveOptions){.has_max_rate = parameter_text(parameters, "max_rate") != NULL,
                             .has_keep = parameter_text(parameters, "keep") != NULL,
                             .has_shadow = parameter_text(parameters, "shadow") != NULL};
    TRY(parameter_count(parameters, "max_rate", 0, INT32_MAX, &options->max_rate, error));
    TRY(parameter_duration(parameters, "keep", &options->keep, error));
    return parameter_duration(parameters, "shadow", &options->shadow, error);
}

Status moves_read_range(const Call *call, TimeRange *range, Error *error)
{
    const Parameters *parameters = &call->parameters;

    *range =
        (TimeRange){SPAN_ALL, parameter_text(parameters, "from"), parameter_text(parameters, "to")};
    TRY(parameter_instant(parameters, "from", &range->span.from, error));
    TRY(parameter_instant(parameters, "to", &range->span.to, error));
    return span_is_empty(range->span) ? MISUSE(error, "to must be later than from") : STATUS_OK;
}

/* The latest first. The limit never leaves out a move that still needs work or attention. */
Status moves_list(Call *call, Error *error)
{
    json_t *list = call_add_list(call, "moves");
    uint64_t limit = DEFAULT_COUNT;
    Moves moves;

    TRY(parameter_count(&call->parameters, "limit", 1, MOST_COUNT, &limit, error));
    TRY(admin_list_moves(&call->admin, call->table, &moves, error));
    for (size_t i = moves.count; i > 0; i--) {
        const Move *move = &moves.items[i - 1];
        bool is_active =
            !phase_has_ended(move->phase) && (!move_is_at_rest(move) || move->from_origin);

        if (access_allows_table(&call->bearer, move->table) &&
            (is_active || json_array_size(list) < limit)) {
            TRY(moves_add_move(call, move, error));
        }
    }
    return STATUS_OK;
}

static Status find_move(Call *call, Move *move, Error *error)
{
    uint64_t id = 0;

    TRY(parameter_count(&call->parameters, "id", 1, INT64_MAX, &id, error));
    TRY(admin_read_move(&call->admin, (int64_t)id, move, error));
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

static Status steer(Call *call, MoveStep step, Error *error)
{
    SteerRequest request = {.step = step};
    Move move;

    TRY(parameter_flag(&call->parameters, "target_wins", &request.destination_wins, error));
    TRY(find_move(call, &move, error));
    TRY(moves_read_options(call, &request.options, error));
    if (step == STEP_NONE && !request.options.has_max_rate) {
        return MISUSE(error, "give max_rate");
    }
    request.id = move.id;
    TRY(admin_steer_move(&call->admin, &request, &move, error));
    return describe(call, &move, &call->document, error);
}

Status moves_rate(Call *call, Error *error)
{
    return steer(call, STEP_NONE, error);
}

Status moves_steer(Call *call, Error *error)
{
    size_t step = STEP_NONE;

    TRY(parameter_choice(&call->parameters, "action", move_step_names, &step, error));
    call->status = HTTP_CODE_ACCEPTED;
    return steer(call, (MoveStep)step, error);
}
