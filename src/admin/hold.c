#include "admin/hold.h"

#include "move/run/expiry_rollback.h"
#include "move/run/move_command.h"
#include "rows/read/stream.h"
#include "runtime/show.h"
#include "store/stamped_row.h"
#include "table/legal_hold.h"
#include "table/retention_rules.h"
#include "table/router.h"
#include "table/tenants.h"

#include <inttypes.h>

static const char *show_tenant(Admin *admin, const Table *table, const Cell *tenant)
{
    return show_printable(tenant_show(table, tenant, admin->arena), admin->arena);
}

typedef struct TtlCount {
    const Table *table;
    uint64_t count;
    int32_t shortest_ttl;
} TtlCount;

static Status count_expiring(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    TtlCount *expiring = context;
    const Table *table = expiring->table;
    ScopedArena arena = {0};

    (void)tenant;
    (void)error;
    for (size_t i = 0; i < rows->count; i++) {
        StampedCells cells = stamped_cells_of(table->store, table->schema, rows->rows[i], &arena);
        int32_t shortest = INT32_MAX;

        for (size_t j = 0; j < cells.count; j++) {
            if (cells.items[j].ttl != TTL_NONE) {
                shortest = MIN_OF(shortest, cells.items[j].ttl);
            }
        }
        expiring->count += shortest != INT32_MAX;
        expiring->shortest_ttl = MIN_OF(expiring->shortest_ttl, shortest);
    }
    return STATUS_OK;
}

static Status warn_of_ttls(Admin *admin, Table *table, const Cell *tenant, Error *error)
{
    TtlCount expiring = {table, .shortest_ttl = INT32_MAX};
    Read read = {tenant, key_range_all(), .stamped = true};

    TRY_IN(table_stream(table, &read, (Cursor){NULL, NO_LIMIT}, count_expiring, &expiring, error),
           error, "the hold is in force, but its rows could not be checked for TTLs");
    if (expiring.count > 0) {
        ADMIN_TELL(admin, WARNING,
                   "a hold cannot stop a TTL, and %s will expire, the first in %s. Export them, or "
                   "write them again with a TTL of 0",
                   show_counted(expiring.count, "row").text,
                   show_duration(expiring.shortest_ttl * MILLIS_PER_SECOND).text);
    }
    if (schema_default_ttl(table->schema) > 0) {
        ADMIN_TELL(admin, WARNING,
                   "the table has a default TTL, so this tenant's writes are refused unless they "
                   "give a TTL of 0");
    }
    return STATUS_OK;
}

/* These expiries have begun to delete, so it is too late to roll them back. */
static Status pause_expiries(Admin *admin, Moves expiries, Error *error)
{
    for (size_t i = 0; i < expiries.count; i++) {
        const Move *move = &expiries.items[i];

        ADMIN_TELL(admin, WARNING,
                   "retention had begun to delete expired time, which cannot be undone");
        if (!phase_has_ended(move->phase)) {
            TRY_IN(move_command_pause(admin->store, move->id, true, error), error,
                   "the hold is in force");
            ADMIN_TELL(
                admin, WARNING,
                "what it has not deleted yet stays in the database, where no read sees it, and the "
                "table's retention waits, until: pail move %" PRId64 " resume",
                move->id);
        }
    }
    return STATUS_OK;
}

Status admin_place_hold(Admin *admin, Table *table, const Cell *tenant, const char *reason,
                        bool *has_rolled_back, Error *error)
{
    ExpiryRollback rollback;

    TRY(admin_confirm_if_unknown(admin, table, tenant, error));
    TRY(admin_begin_audit(admin, error));
    TRY_IN(hold_place(table, tenant, reason, error), error,
           "the hold is not in force yet (run this again)");
    TRY_IN(expiries_roll_back(table, tenant, admin->arena, &rollback, error), error,
           "retention is not stopped yet (run this again)");
    TRY(pause_expiries(admin, rollback.too_late, error));
    *has_rolled_back = rollback.has_rolled_back;
    ADMIN_TELL(admin, RESULT, "%s is under legal hold", show_tenant(admin, table, tenant));
    return warn_of_ttls(admin, table, tenant, error);
}

Status admin_lift_hold(Admin *admin, Table *table, const Cell *tenant, Error *error)
{
    Bytes key = registry_key(table, tenant, admin->arena);
    Instant cutoff;

    admin_warn_if_unknown(admin, table, tenant);
    TRY(retention_read_cutoff(table, key, admin->arena, &cutoff, error));
    TRY(admin_begin_audit(admin, error));
    TRY(hold_lift(table, tenant, error));
    ADMIN_TELL(admin, RESULT, "%s is not under legal hold", show_tenant(admin, table, tenant));
    if (cutoff != INSTANT_FIRST) {
        ADMIN_TELL(admin, WARNING,
                   "a retention rule covers it, so the next run of retention deletes the expired "
                   "rows that the hold has kept");
    }
    return STATUS_OK;
}

Status admin_list_holds(Admin *admin, Table *table, ListedHolds *list, Error *error)
{
    LegalHold *holds;

    TRY(holds_read(admin->store, table->definition.id, admin->arena, &holds, &list->count, error));
    list->items = ARENA_ARRAY(admin->arena, ListedHold, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const Cell *tenant = registry_tenant(table, holds[i].key, admin->arena);
        Route route;

        TRY(route_look_up(table, tenant, admin->arena, &route, error));
        list->items[i] = (ListedHold){tenant, holds[i].reason, holds[i].since, route.is_held};
        if (!route.is_held) {
            ADMIN_TELL(admin, WARNING,
                       "the hold on %s is only half in force: place or lift it again",
                       show_tenant(admin, table, tenant));
        }
    }
    return STATUS_OK;
}
