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

/* What the move takes of a tenant, by the registry itself. NULL unless it has claimed its time. */
static Status read_passage(Table *table, const Move *move, Bytes key, Arena *arena,
                           Registration *own, const Passage **passage, Error *error)
{
    Registration defaults;

    TRY(registry_read(table, key, arena, own, error));
    TRY(registry_read(table, registry_key(table, NULL, arena), arena, &defaults, error));

    Route route = route_resolve(&table->definition, &defaults, own, arena);

    *passage = route_passage(&route, move->orders.generation);
    return STATUS_OK;
}

/* A table-wide move takes only what follows the default, so the time becomes the tenant's own. */
static Status exempt(void *argument, Error *error)
{
    Exemption *exemption = argument;
    Arena *arena = &exemption->scratch;
    const Passage *passage;
    Registration own;

    arena_rewind(arena);
    TRY(read_passage(exemption->table, exemption->move, exemption->key, arena, &own, &passage,
                     error));
    if (passage == NULL || passage->stage != STAGE_CLAIMED || passage->source.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(passage->source, own.overrides, arena);
    FAULT_POINT("expiry.before_exemption", error);
    return registry_write(exemption->table, exemption->key, &own, error);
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

static Status takes_kept_time(Table *table, const Move *move, const Cell *tenant, Arena *arena,
                              bool *takes, Error *error)
{
    Bytes key = tenant != NULL ? registry_key(table, tenant, arena) : move->key;
    Layout taken = move->source;
    const Passage *passage;
    Registration own;
    Instant cutoff;

    *takes = false;
    if (move->orders.kind != MOVE_EXPIRE || strcmp(move->table_id, table->definition.id) != 0 ||
        !(move->orders.table_wide || bytes_equal(move->key, key))) {
        return STATUS_OK;
    }
    TRY(retention_read_cutoff(table, key, arena, &cutoff, error));
    if (tenant != NULL) {
        TRY(read_passage(table, move, key, arena, &own, &passage, error));
        cutoff = own.is_held ? INSTANT_FIRST : cutoff;
        taken = passage != NULL && phase_has_switched(move->phase) ? passage->source : taken;
    }
    *takes = layout_find(taken, (Span){cutoff, INSTANT_END}, false) != NULL;
    return STATUS_OK;
}

static void tell_return(const Table *table, const Move *move, Arena *arena)
{
    void (*tell)(const char *) = table->node->settings.tell;

    if (tell != NULL) {
        tell(arena_printf(
            arena,
            "warning: move %" PRId64 " was expiring time that is now to be kept, so "
            "it is rolled back, and any rows that it had taken from reads come back%s",
            move->id,
            move->orders.table_wide ? ", of every tenant, until the table's retention has run again"
                                    : ""));
    }
}

Status expiries_call_off(Table *table, const Cell *tenant, Arena *arena, Recall *recall,
                         Error *error)
{
    MoverSettings settings = mover_usual_settings(table->store);
    Moves moves;

    *recall = (Recall){0};
    TRY(moves_read(table->store, false, arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
        bool takes;
        Move ended;

        TRY(takes_kept_time(table, move, tenant, arena, &takes, error));
        if (!takes) {
            continue;
        }

        Status wished = wish_for(table->store, move->id, WISH_ROLLBACK, false, error);

        if (wished == STATUS_OK) {
            recall->has_rolled_back = true;
            tell_return(table, move, arena);
            TRY(mover_run(table, move->id, &settings, arena, &ended, error));
            continue;
        }
        TRY(move_read(table->store, move->id, arena, &ended, error));
        if (move_can_turn_back(&ended)) {
            return FAIL(error, "move %" PRId64 " could not be rolled back", move->id);
        }
        ARENA_PUSH(arena, recall->too_late.items, recall->too_late.count, ended);
    }
    return STATUS_OK;
}
