#include "custody/conduct.h"

#include "move/start.h"

#include <inttypes.h>

static Status finish(Conductor *conductor, int64_t id, bool may_roll_back, Error *error)
{
    MoverSettings settings = conductor->settings;
    Arena arena = {0};
    Move ended = {0};

    settings.leaves_paused = true;

    Status status = mover_run(conductor->table, id, &settings, &arena, &ended, error);

    conductor->move_count += status == STATUS_OK;
    if (status == STATUS_OK && (ended.phase == PHASE_RECLAIMED || ended.phase == PHASE_RETAINED)) {
        size_add(&conductor->moved, ended.findings.size);
    } else if (status == STATUS_OK && !(may_roll_back && move_is_at_rest(&ended))) {
        status = FAIL(error, "move %" PRId64 " is %s%s%s", id,
                      ended.paused ? "paused" : phase_names[ended.phase],
                      ended.note != NULL ? ": " : "", ended.note != NULL ? ended.note : "");
    }
    arena_destroy(&arena);
    return status;
}

Status conduct_move(Conductor *conductor, Move *proposal, Error *error)
{
    if (proposal->source.count == 0) {
        return STATUS_OK;
    }
    proposal->keep = 0;
    proposal->max_rate = conductor->max_rate;
    TRY(start_move(conductor->table, proposal, &conductor->settings, error));
    return finish(conductor, proposal->id, false, error);
}

Status conduct_open_moves(Conductor *conductor, MoveTest *test, const void *context, Error *error)
{
    Arena arena = {0};
    Moves moves = {0};
    Status status = moves_read(conductor->table->store, false, &arena, &moves, error);

    for (size_t i = 0; status == STATUS_OK && i < moves.count; i++) {
        const Move *move = &moves.items[i];

        if (strcmp(move->table_id, conductor->table->definition.id) == 0 && test(move, context)) {
            status = finish(conductor, move->id, true, error);
        }
    }
    arena_destroy(&arena);
    return status;
}
