#include "move/run/expiry_rollback.h"

#include "move/run/expiry_guard.h"
#include "move/run/move_command.h"
#include "move/run/move_worker.h"
#include "table/retention_rules.h"

#include <inttypes.h>

static Status takes_kept_time(Table *table, const Move *move, const Cell *tenant, Arena *arena,
                              bool *takes, Error *error)
{
    Bytes key = tenant != NULL ? registry_key(table, tenant, arena) : move->key;
    Layout taken = move->source;
    const TenantMove *tenant_move;
    Registration own;
    Instant cutoff;

    *takes = false;
    if (move->spec.kind != MOVE_EXPIRE || strcmp(move->table_id, table->definition.id) != 0 ||
        !(move->spec.table_wide || bytes_equal(move->key, key))) {
        return STATUS_OK;
    }
    TRY(retention_read_cutoff(table, key, arena, &cutoff, error));
    if (tenant != NULL) {
        TRY(expiry_read_tenant_move(table, move, key, arena, &own, &tenant_move, error));
        cutoff = own.is_held ? INSTANT_FIRST : cutoff;
        taken =
            tenant_move != NULL && phase_has_switched(move->phase) ? tenant_move->source : taken;
    }
    *takes = layout_find(taken, (Span){cutoff, INSTANT_END}, false) != NULL;
    return STATUS_OK;
}

static void warn_of_rollback(const Table *table, const Move *move, Arena *arena)
{
    void (*tell)(const char *) = table->process->settings.tell;

    if (tell != NULL) {
        tell(arena_printf(
            arena,
            "warning: move %" PRId64 " was expiring time that is now to be kept, so "
            "it is rolled back, and any rows that it had taken from reads come back%s",
            move->id,
            move->spec.table_wide ? ", of every tenant, until the table's retention has run again"
                                  : ""));
    }
}

Status expiries_roll_back(Table *table, const Cell *tenant, Arena *arena, ExpiryRollback *rollback,
                          Error *error)
{
    MoveWorkerSettings settings = move_worker_default_settings(table->store);
    Moves moves;

    *rollback = (ExpiryRollback){0};
    TRY(moves_read(table->store, false, arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
        bool takes;
        Move ended;

        TRY(takes_kept_time(table, move, tenant, arena, &takes, error));
        if (!takes) {
            continue;
        }

        Status sent = move_command_send(table->store, move->id, COMMAND_ROLLBACK, false, error);

        if (sent == STATUS_OK) {
            rollback->has_rolled_back = true;
            warn_of_rollback(table, move, arena);
            TRY(move_worker_run(table, move->id, &settings, arena, &ended, error));
            continue;
        }
        TRY(move_read(table->store, move->id, arena, &ended, error));
        if (move_can_turn_back(&ended)) {
            return FAIL(error, "move %" PRId64 " could not be rolled back", move->id);
        }
        ARENA_PUSH(arena, rollback->too_late.items, rollback->too_late.count, ended);
    }
    return STATUS_OK;
}
