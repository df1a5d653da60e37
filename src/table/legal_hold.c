#include "table/legal_hold.h"

#include "control/barrier.h"
#include "control/record.h"
#include "cql/protocol/reply.h"
#include "runtime/fault.h"

static const char *scope_of(const char *table_id, Arena *arena)
{
    return arena_printf(arena, "holds/%s", table_id);
}

typedef struct HoldChange {
    Table *table;
    bool holds;
    const char *reason;
    Arena arena;
    Bytes key;
} HoldChange;

/* A hold that is placed again keeps its date, and its reason unless it is given another. */
static Status change_list(void *argument, Error *error)
{
    HoldChange *change = argument;
    Store *store = change->table->store;
    const char *scope = scope_of(change->table->definition.id, &change->arena);
    json_t *object;
    int64_t version;

    if (!change->holds) {
        return control_remove(store, scope, change->key, error);
    }
    TRY(control_read(store, scope, change->key, &object, &version, error));
    if (object == NULL) {
        object = memory_check(json_object());
        field_set_integer(object, "since", clock_wall_millis());
    }
    field_set_string(object, "reason", change->reason);
    return control_write(store, scope, change->key, object, &version, error);
}

static Status change_route(void *argument, Error *error)
{
    HoldChange *change = argument;
    Registration own;

    TRY(registry_read(change->table, change->key, &change->arena, &own, error));
    if (own.is_held == change->holds) {
        return STATUS_OK;
    }
    own.is_held = change->holds;
    return registry_write(change->table, change->key, &own, error);
}

/* The list gets the hold before the route does, and loses it after. */
static Status apply_change(HoldChange *change, Error *error)
{
    uint64_t hash = registry_hash(change->table, change->key);

    TRY(change->holds ? control_retry(change_list, change, error) : STATUS_OK);
    FAULT_POINT("hold.before_route", error);
    TRY(control_retry(change_route, change, error));
    TRY(barrier_pass(change->table->process, (StateUpdate){&hash, 1}, error));
    TRY(change->holds ? STATUS_OK : control_retry(change_list, change, error));
    return table_refresh(change->table, error); /* which fails if a drop came first */
}

static Status change_hold(HoldChange change, const Cell *tenant, Error *error)
{
    change.key = registry_key(change.table, tenant, &change.arena);

    Status status = apply_change(&change, error);

    arena_destroy(&change.arena);
    return status;
}

Status hold_place(Table *table, const Cell *tenant, const char *reason, Error *error)
{
    return change_hold((HoldChange){table, true, reason}, tenant, error);
}

Status hold_lift(Table *table, const Cell *tenant, Error *error)
{
    return change_hold((HoldChange){table, false}, tenant, error);
}

typedef struct Collection {
    Arena *arena;
    LegalHold *holds;
    size_t count;
} Collection;

static Status collect(void *context, const ControlRecord *record, Error *error)
{
    Collection *collection = context;
    Fields fields = {.arena = collection->arena};

    TRY(control_decode(record, &fields.object, error));

    LegalHold hold = {arena_copy(collection->arena, record->key), field_string(&fields, "reason"),
                      field_integer(&fields, "since")};

    json_decref(fields.object);
    ARENA_PUSH(collection->arena, collection->holds, collection->count, hold);
    return STATUS_OK;
}

Status holds_read(Store *store, const char *table_id, Arena *arena, LegalHold **holds,
                  size_t *count, Error *error)
{
    Collection collection = {arena};

    TRY(store_control_each(store, scope_of(table_id, arena), collect, &collection, error));
    *holds = collection.holds;
    *count = collection.count;
    return STATUS_OK;
}

static Status refuse(const char *whose, const char *what, Error *error)
{
    error_set(error, "%s is under legal hold, which refuses %s: pail hold lists the holds", whose,
              what);
    status_ignore(error_give_code(error, SERVER_INVALID)); /* a command must not call it a misuse */
    return STATUS_FAILED;
}

Status holds_refuse_if_any(Store *store, const char *table_id, const char *what, Error *error)
{
    ScopedArena arena = {.is_small = true};
    bool has_any;

    TRY(control_has_any(store, scope_of(table_id, &arena), &has_any, error));
    return has_any ? refuse("a tenant of the table", what, error) : STATUS_OK;
}

Status hold_refuse_if_listed(Table *table, Bytes key, const char *what, Error *error)
{
    Store *store = table->store;
    ScopedArena arena = {.is_small = true};
    ControlRecord record;

    TRY(store_control_get(store, scope_of(table->definition.id, &arena), key, &arena, &record,
                          error));
    return record.version != 0 ? refuse("the tenant", what, error) : STATUS_OK;
}

Status hold_refuse_if_held(const Route *route, const char *what, Error *error)
{
    return route->is_held ? refuse("the tenant", what, error) : STATUS_OK;
}
