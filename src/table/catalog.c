/*
 * A table's record is written before its relations are made and removed after they are dropped, so
 * whatever a killed process leaves behind has a record that names it.
 */
#include "table/catalog.h"

#include "runtime/fault.h"
#include "runtime/random.h"
#include "table/archives.h"
#include "table/barrier.h"
#include "table/control.h"
#include "table/holds.h"
#include "table/notes.h"
#include "table/notice.h"
#include "table/origin.h"
#include "table/registry.h"
#include "table/retention.h"

Status catalog_find(Store *store, const char *keyspace, const char *name, Arena *arena,
                    const char **full_name, bool *found, Error *error)
{
    Definition exact;
    Definition *all;
    size_t count;

    *full_name = definition_name(&(Schema){.keyspace = keyspace, .name = name}, arena);
    TRY(definition_read(store, *full_name, arena, &exact, error));
    *found = exact.record_version != 0;
    if (*found || keyspace != NULL) {
        return STATUS_OK;
    }

    TRY(definition_read_all(store, arena, &all, &count, error));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(all[i].schema.name, name) != 0) {
            continue;
        }
        if (*found) {
            return MISUSE(error, "several keyspaces have a table %s: write KEYSPACE.%s", name,
                          name);
        }
        *full_name = definition_name(&all[i].schema, arena);
        *found = true;
    }
    return STATUS_OK;
}

Status catalog_prepare(Store *store, const char *keyspace, const char *keyspace_options,
                       Error *error)
{
    int64_t version;

    if (store_is_cluster(store)) {
        if (keyspace == NULL) {
            return MISUSE(error, "on a cluster a table needs a keyspace: name it KEYSPACE.TABLE, "
                                 "or give --keyspace");
        }
        TRY(store->operations->provide(store, keyspace, keyspace_options, error));
    }
    TRY(notes_provide(store, error));
    TRY(state_read_version(store, &version, error));
    if (version != 0) {
        return STATUS_OK;
    }
    TRY(roster_create(store, error));
    TRY(state_publish(store, (News){0}, &version, error));

    /* A proxy could not be on the roster so far, and may just have found no state. */
    fiber_sleep(store_is_cluster(store) ? NODE_FRESHNESS : 0);
    return STATUS_OK;
}

static Status drop_everything(Store *store, const Definition *definition, bool keep_origin,
                              Arena *arena, Error *error)
{
    Relations relations = relations_of(definition, arena);
    Registration defaults;

    TRY(archives_remove_all(store, definition->id, arena, error));
    TRY(registry_read_default(store, definition->id, arena, &defaults, error));
    for (size_t i = 0; i < defaults.plain_count; i++) {
        Schema plain = relations_plain(&definition->schema, defaults.plains[i].keyspace,
                                       defaults.plains[i].name, arena);

        TRY(store->operations->drop(store, &plain, error));
    }
    TRY(store->operations->drop(store, &relations.data, error));
    FAULT_POINT("drop.half_done", error);
    TRY(store->operations->drop(store, &relations.directory, error));
    TRY(store->operations->drop(store, &relations.references, error));
    if (store_is_cluster(store) && !keep_origin) {
        TRY(store->operations->drop(store, &definition->schema, error));
    }
    TRY(registry_remove_all(store, definition->id, error));
    TRY(control_clear(store, definition_objections_scope(definition->id, arena), error));
    TRY(retention_forget(store, definition->id, error));
    TRY(notices_forget_table(store, definition->id, error));
    TRY(notes_erase_table(store, definition->id, error));
    TRY(definition_remove(store, definition, error));
    return barrier_tell_proxies(store, arena, &(Roster){0}, error);
}

static Status create_everything(Store *store, Definition *definition, Arena *arena, Error *error)
{
    Relations relations = relations_of(definition, arena);

    if (store_is_cluster(store) && !definition->adopted) {
        TRY(store->operations->create(store, &definition->schema, error));
    }
    if (store_is_cluster(store)) {
        TRY(origin_sight(store, &definition->schema, arena, &definition->origin, error));
    }
    TRY(store->operations->create(store, &relations.data, error));
    FAULT_POINT("create.half_done", error);
    TRY(store->operations->create(store, &relations.directory, error));
    if (definition->reference != NULL) {
        TRY(store->operations->create(store, &relations.references, error));
    }
    return STATUS_OK;
}

/* Writes the record of a table being created, or takes over the one that an earlier try left. */
static Status claim_name(Store *store, Definition *definition, Arena *arena, Error *error)
{
    const char *name = definition_name(&definition->schema, arena);
    Definition existing;
    bool has_origin = false;

    TRY(definition_read(store, name, arena, &existing, error));
    if (existing.record_version == 0) {
        if (store_is_cluster(store) && !definition->adopted) {
            TRY(store->operations->has(store, &definition->schema, &has_origin, error));
        }
        if (has_origin) {
            return FAIL(error,
                        "the cluster already has a table %s, which pail does not manage: "
                        "pail adopt takes it over",
                        name);
        }
        definition->id = arena_printf(arena, "%08x", (uint32_t)random_positive());
    } else if (existing.state == TABLE_READY) {
        return CONFLICT(error, "the table %s already exists", name);
    } else if (existing.state == TABLE_CREATING && existing.adopted == definition->adopted &&
               schemas_equal(&existing.schema, &definition->schema, arena) &&
               (existing.reference == NULL ||
                (definition->reference != NULL &&
                 !strcmp(existing.reference, definition->reference)))) {
        definition->id = existing.id;
    } else {
        return FAIL(error, "part of an earlier table %s is left: pail drop %s%s removes it", name,
                    name, existing.adopted ? " --keep-origin" : "");
    }
    definition->state = TABLE_CREATING;
    definition->record_version = existing.record_version;
    return definition_write(store, definition, error);
}

static Status create(Store *store, Definition *definition, Arena *arena, Error *error)
{
    Error unused;

    TRY(definition_check(definition, error));
    TRY(claim_name(store, definition, arena, error));

    if (create_everything(store, definition, arena, error) == STATUS_OK) {
        definition->state = TABLE_READY;
        definition->references_filled = definition->reference != NULL;
        TRY(definition_write(store, definition, error));
        return barrier_tell_proxies(store, arena, &(Roster){0}, error);
    }

    /* The database refused something. If clearing up fails too, pail drop can finish it. */
    definition->state = TABLE_DROPPING;
    if (definition_write(store, definition, &unused) == STATUS_OK) {
        status_ignore(drop_everything(store, definition, definition->adopted, arena, &unused));
    }
    return STATUS_FAILED;
}

Status catalog_create(Store *store, const Definition *definition, Error *error)
{
    Definition created = *definition;
    Arena arena = {0};
    Status status = create(store, &created, &arena, error);

    arena_destroy(&arena);
    return status;
}

/* A hold is recorded before it looks at the table's state, so at least one of the two sees the
 * other. */
static Status begin_dropping(Store *store, Definition *definition, Error *error)
{
    TableState before = definition->state;
    Error later;

    TRY(holds_refuse_if_any(store, definition->id, "a drop", error));
    definition->state = TABLE_DROPPING;
    TRY(definition_write(store, definition, error));

    Status status = holds_refuse_if_any(store, definition->id, "a drop", error);

    if (status != STATUS_OK) {
        definition->state = before;
        status_ignore(definition_write(store, definition, &later)); /* the refusal says more */
    }
    return status;
}

static Status drop(Node *node, const char *name, bool keep_origin, Arena *arena, Error *error)
{
    Definition definition;

    TRY(definition_read(node->store, name, arena, &definition, error));
    if (definition.record_version == 0) {
        return FAIL(error, "there is no table %s: pail tables lists them", name);
    }
    if (definition.state != TABLE_DROPPING) {
        TRY(begin_dropping(node->store, &definition, error));
    }
    TRY(barrier_pass(node, (News){0}, error));
    return drop_everything(node->store, &definition, keep_origin, arena, error);
}

Status catalog_drop(Node *node, const char *name, bool keep_origin, Error *error)
{
    Arena arena = {0};
    Status status = drop(node, name, keep_origin, &arena, error);

    arena_destroy(&arena);
    return status;
}
