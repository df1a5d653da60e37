#include "move/run/expiry_guard.h"

#include "control/record.h"
#include "runtime/fault.h"
#include "table/legal_hold.h"
#include "table/retention_rules.h"

Status expiry_read_tenant_move(Table *table, const Move *move, Bytes key, Arena *arena,
                               Registration *own, const TenantMove **tenant_move, Error *error)
{
    Registration defaults;

    TRY(registry_read(table, key, arena, own, error));
    TRY(registry_read(table, registry_key(table, NULL, arena), arena, &defaults, error));

    Route route = route_resolve(&table->definition, &defaults, own, arena);

    *tenant_move = route_tenant_move(&route, move->spec.generation);
    return STATUS_OK;
}

/* A table-wide move takes only time that follows the default, so an override exempts the tenant. */
static Status exempt(Table *table, const Move *move, Bytes key, Error *error)
{
    ScopedArena arena = {0};
    const TenantMove *tenant_move;
    Registration own;

    TRY(expiry_read_tenant_move(table, move, key, &arena, &own, &tenant_move, error));
    if (tenant_move == NULL || tenant_move->stage != STAGE_CLAIMED ||
        tenant_move->source.count == 0) {
        return STATUS_OK;
    }
    own.overrides = layout_overlay(tenant_move->source, own.overrides, &arena);
    FAULT_POINT("expiry.before_exemption", error);
    return registry_write(table, key, &own, error);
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
    for (size_t i = 0; *objection == NULL && move->spec.table_wide && i < count; i++) {
        TRY_RETRYING(exempt(table, move, keys[i], error));
    }
    return STATUS_OK; /* every route is read again before a table-wide move mirrors */
}
