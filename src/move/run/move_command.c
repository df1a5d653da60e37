#include "move/run/move_command.h"

#include "control/format_version.h"
#include "move/pass/check.h"

#include <inttypes.h>

typedef struct CommandRequest CommandRequest;

struct CommandRequest {
    Store *store;
    int64_t id;
    Status (*edit)(const CommandRequest *request, Move *move, Error *error);
    MoveCommand command;
    bool destination_wins;
    bool paused;
    uint64_t max_rate;
};

static Status attempt(void *argument, Error *error)
{
    const CommandRequest *request = argument;
    ScopedArena arena = {0};
    Move move;
    Status status = move_read(request->store, request->id, &arena, &move, error);

    if (status == STATUS_OK) {
        status = request->edit(request, &move, error);
    }
    if (status == STATUS_OK && !phase_has_ended(move.phase)) {
        status = move_write(request->store, &move, error);
    }
    return status;
}

static Status refuse(const Move *move, const char *reason, Error *error)
{
    return FAIL(error, "move %" PRId64 " is %s: %s", move->id, phase_names[move->phase], reason);
}

static Status check_command(const Move *move, MoveCommand command, Error *error)
{
    bool is_closed = phase_has_switched(move->phase) && move->phase != PHASE_COMPLETED;

    if (command == COMMAND_ROLLBACK) {
        return is_closed && !move_can_turn_back(move)
                   ? refuse(move, "it is too late to roll it back", error)
                   : STATUS_OK;
    }
    if (move->command == COMMAND_ROLLBACK && phase_has_switched(move->phase)) {
        return refuse(move, "it is being rolled back", error);
    }
    if (command == COMMAND_MEND && move->spec.kind == MOVE_RELEASE) {
        return refuse(move, "mending would bring back what others delete from the plain table",
                      error);
    }
    if (command == COMMAND_MEND && move->spec.kind == MOVE_EXPIRE) {
        return refuse(move, "an expiry has nothing to mend", error);
    }
    if (move->phase != PHASE_COMPLETED && !(is_closed && command == COMMAND_RECLAIM)) {
        return refuse(move, "that is only for a completed move", error);
    }
    return STATUS_OK;
}

static Status set_command(const CommandRequest *request, Move *move, Error *error)
{
    TRY(check_command(move, request->command, error));
    move->paused = false;
    if (move->phase > PHASE_COMPLETED) {
        move->command = request->command;
    } else if (move->command != request->command || request->command == COMMAND_RECLAIM) {
        /* An interrupted check starts again, since it has not seen what was written since. */
        move->command = request->command;
        move->destination_wins = request->destination_wins;
        move->note = NULL;
        move->needs_repair |= move->phase == PHASE_COMPLETED && move->from_origin;
        move->spec.checked_at = clock_write_time();
        move->spec.step++;
    }
    return STATUS_OK;
}

Status move_command_send(Store *store, int64_t id, MoveCommand command, bool destination_wins,
                         Error *error)
{
    return control_retry(
        attempt, &(CommandRequest){store, id, set_command, command, destination_wins}, error);
}

/*
 * An older pail would delete the source without recording that, so old writes would go unchecked.
 */
static Status check_upgraded(Store *store, Error *error)
{
    bool is_raised = true;

    TRY(store->takes_timestamps ? format_raise(store, &is_raised, error) : STATUS_OK);
    if (!is_raised) {
        return FAIL(error, "an older pail is still running, and would let a replayed write bring "
                           "back deleted rows: "
                           "upgrade it first. In pail nodes, its description names no format");
    }
    return STATUS_OK;
}

static Status set_close(const CommandRequest *request, Move *move, Error *error)
{
    move->deletes_early = false;
    return set_command(request, move, error);
}

Status move_command_close(Store *store, int64_t id, bool destination_wins, Error *error)
{
    TRY(check_upgraded(store, error));
    return control_retry(
        attempt, &(CommandRequest){store, id, set_close, COMMAND_RECLAIM, destination_wins}, error);
}

static Status set_operators_command(const CommandRequest *request, Move *move, Error *error)
{
    move->deletes_early |= request->command == COMMAND_RECLAIM;
    return set_command(request, move, error);
}

static Status set_paused(const CommandRequest *request, Move *move, Error *error)
{
    move->paused = request->paused;
    return phase_has_ended(move->phase) ? refuse(move, "it has ended", error) : STATUS_OK;
}

Status move_command_pause(Store *store, int64_t id, bool paused, Error *error)
{
    return control_retry(attempt, &(CommandRequest){store, id, set_paused, .paused = paused},
                         error);
}

static Status set_rate(const CommandRequest *request, Move *move, Error *error)
{
    move->max_rate = request->max_rate;
    return phase_has_ended(move->phase) ? refuse(move, "it has ended", error) : STATUS_OK;
}

Status move_command_rate(Store *store, int64_t id, uint64_t max_rate, Error *error)
{
    return control_retry(attempt, &(CommandRequest){store, id, set_rate, .max_rate = max_rate},
                         error);
}

/* A rollback deletes the plain table's rows, and others may have used it since the switch. */
static Status check_release_untouched(Table *table, const Move *move, Error *error)
{
    TableCheck check = {table, ALL_TENANTS};
    Findings findings;

    if (move->spec.kind != MOVE_RELEASE || move->phase != PHASE_COMPLETED) {
        return STATUS_OK;
    }
    TRY(check_move_sides(&check, move, &findings, error));
    if (findings.differing > 0) {
        return FAIL(error,
                    "the plain table has been changed directly, and a rollback would lose that: "
                    "%s. To manage it again, pail drop the old table and adopt the plain one",
                    findings.first);
    }
    return STATUS_OK;
}

Status move_command_of_operator(Table *table, const Move *move, MoveCommand command,
                                bool destination_wins, Error *error)
{
    TRY(command == COMMAND_ROLLBACK ? check_release_untouched(table, move, error) : STATUS_OK);
    TRY(command == COMMAND_RECLAIM ? check_upgraded(table->store, error) : STATUS_OK);
    return control_retry(
        attempt,
        &(CommandRequest){table->store, move->id, set_operators_command, command, destination_wins},
        error);
}
