#include "move/expiry.h"

#include "move/mover.h"
#include "move/wish.h"
#include "runtime/fault.h"
#include "table/control.h"
#include "table/holds.h"
#include "table/retention.h"

#include <inttypes.h>

typedef struct Exemption {
    Table *table;
    const Move *move;
    Arena scratch;
    Bytes key;
} Exemption;

/* A table-wide move takes only what follows the default, so the time becomes the tenant's own. */
static Status exempt(void *argument, Error *error)
{
    Exemption *exemption = argument;
    Table *table = exemption->table;
    Arena *arena = &exemption->scratch;
    Registration defaults;
    Registration own;

    arena_rewind(arena);
    TRY(registry_read(table, exemption->key, arena, &own, error));
    TRY(registry_read(table, exemption->move->key, arena, &defaults, error));

    Route route = route_resolve(&table->definition, &defaults, &own, arena);
    const Passage *passage = route_passage(&route, exemption->move->orders.generation);

    if (passage == NULL || passage->stage != STAGE_CLAIMED || passage->source.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(passage->source, own.overrides, arena);
    FAULT_POINT("expiry.before_exemption", error);
    return registry_write(table, exemption->key, &own, error);
}

static Status exempt_all(Table *table, const Move *move, const Bytes *keys, size_t count,
                         Error *error)
{
    Exemption exemption = {table, move};
    Status status = STATUS_OK;

    for (size_t i = 0; status == STATUS_OK && i < count; i++) {
        exemption.key = keys[i];
        status = control_insist(exempt, &exemption, error);
    }
    arena_destroy(&exemption.scratch);
    return status; /* every route is read again before a table-wide move mirrors */
}

Status expiry_prepare(Table *table, const Move *move, Arena *arena, const char **objection,
                      Error *error)
{
    Instant end = layout_span(move->source).to;
    Instant now = clock_wall_millis();
    Retention retention;
    LegalHold *holds;
    size_t hold_count;
    Bytes *keys = NULL;
    size_t count = 0;

    TRY(retention_read(table, arena, &retention, error));
    TRY(holds_read(table->store, table->definition.id, arena, &holds, &hold_count, error));
    *objection =
        retention_cutoff(&retention, move->key, now) < end ? "that time is to be kept" : NULL;
    for (size_t i = 0; i < hold_count; i++) {
        *objection =
            bytes_equal(holds[i].key, move->key) ? "the tenant is under legal hold" : *objection;
        ARENA_PUSH(arena, keys, count, holds[i].key);
    }
    for (size_t i = 0; i < retention.count; i++) {
        if (retention_cutoff(&retention, retention.rules[i].key, now) < end) {
            ARENA_PUSH(arena, keys, count, retention.rules[i].key);
        }
    }
    return *objection == NULL && move->orders.table_wide
               ? exempt_all(table, move, keys, count, error)
               : STATUS_OK;
}

Status expiries_call_off(Table *table, const Cell *tenant, Arena *arena, Moves *too_late,
                         Error *error)
{
    MoverSettings settings = mover_usual_settings(table->store);
    Bytes key = registry_key(table, tenant, arena);
    Moves moves;

    *too_late = (Moves){0};
    TRY(moves_read(table->store, false, arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
        bool may_reach = tenant == NULL || move->orders.table_wide || bytes_equal(move->key, key);
        Move ended;

        if (move->orders.kind != MOVE_EXPIRE || strcmp(move->table_id, table->definition.id) != 0 ||
            !may_reach) {
            continue;
        }

        Status wished = wish_for(table->store, move->id, WISH_ROLLBACK, false, error);

        if (wished == STATUS_OK) {
            TRY(mover_run(table, move->id, &settings, arena, &ended, error));
            continue;
        }
        TRY(move_read(table->store, move->id, arena, &ended, error));
        if (move_can_turn_back(&ended)) {
            return FAIL(error, "move %" PRId64 " could not be rolled back", move->id);
        }
        ARENA_PUSH(arena, too_late->items, too_late->count, ended);
    }
    return STATUS_OK;
}
