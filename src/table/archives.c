#include "table/archives.h"

#include "archive/manifest.h"
#include "layout/packing.h"
#include "runtime/fault.h"
#include "table/control.h"
#include "table/registry.h"

#include <inttypes.h>

enum { SCOPE_COUNT = 64 };

static const char *objects_scope(const char *table_id, uint32_t number, Arena *arena)
{
    return arena_printf(arena, "archives/%s/%" PRIu32, table_id, number);
}

static const char *scope_of(const Table *table, Bytes key, Arena *arena)
{
    return objects_scope(table->definition.id, shard_of_key(key, SCOPE_COUNT), arena);
}

static Bytes key_of(const ColdBucket *cold, Arena *arena)
{
    Buffer key = {0};

    buffer_add(&key, registry_key(cold->table, cold->tenant, arena));
    buffer_add_integer(&key, sizeof(int64_t), (uint64_t)cold->bucket.generation);
    buffer_add_integer(&key, sizeof(int64_t), (uint64_t)cold->bucket.span.from);
    return buffer_finish(&key, arena);
}

Bytes archives_draft(const ColdBucket *cold, const Archived *archived, Arena *arena)
{
    const Definition *definition = &cold->table->definition;
    json_t *object = memory_check(json_object());
    Buffer draft = {0};

    field_set_string(object, "stem", archived->object.stem);
    field_set_bytes(object, "sha256", archived->object.digest);
    field_set_integer(object, "place", archived->place);
    field_set_integer(object, "truncations", definition->truncations);
    field_set_integer(object, "last_drop", definition->origin.last_drop);
    bytes_pack(&draft, key_of(cold, arena));
    buffer_add(&draft, control_render(object, arena));
    return buffer_finish(&draft, arena);
}

Status archives_enter(Table *table, Bytes draft, Error *error)
{
    Arena arena = {.is_small = true};
    Reader reader = reader_of(draft);
    Bytes key = bytes_unpack(&reader);
    ControlRecord record = control_record_new(key, reader.rest);
    Status status = table->store->operations->control_swap(
        table->store, scope_of(table, key, &arena), 0, &record, error);

    arena_destroy(&arena);
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

typedef struct Entry {
    Archived archived;
    int64_t last_drop;
    bool is_voided; /* by a truncation */
    int64_t record_version;
} Entry;

static Status read_entry(const ColdBucket *cold, Arena *arena, Entry *entry, Error *error)
{
    const Table *table = cold->table;
    Bytes key = key_of(cold, arena);
    Fields fields = {.arena = arena};
    int64_t version;

    *entry = (Entry){0};
    TRY(control_read(table->store, scope_of(table, key, arena), key, &fields.object, &version,
                     error));
    if (fields.object == NULL) {
        return STATUS_OK;
    }
    *entry = (Entry){
        .archived = {{field_string(&fields, "stem"), field_bytes(&fields, "sha256")},
                     field_integer(&fields, "place")},
        .last_drop = field_integer(&fields, "last_drop"),
        .is_voided = field_integer(&fields, "truncations") < table->definition.truncations,
        .record_version = version,
    };
    json_decref(fields.object);
    return fields.damaged || entry->archived.object.stem == NULL
               ? CONTROL_DAMAGED(error, "an archived bucket")
               : STATUS_OK;
}

/* A column that was dropped and added again must not get its old values back. */
Status archives_find(const ColdBucket *cold, Arena *arena, Archived *archived, Error *error)
{
    const Table *table = cold->table;
    Object *object = &archived->object;
    Lineage lineage = {0};
    Entry entry;

    TRY(read_entry(cold, arena, &entry, error));
    *archived = entry.is_voided ? (Archived){0} : entry.archived;
    if (object->stem != NULL && entry.last_drop < table->definition.origin.last_drop) {
        TRY(table->store->operations->trace(table->store, table->schema, arena, &lineage, error));
    }
    for (size_t i = 0; i < lineage.dropped_count; i++) {
        if (lineage.dropped[i].timestamp > entry.last_drop) {
            ARENA_PUSH(arena, object->dropped, object->dropped_count, lineage.dropped[i].name);
        }
    }
    return STATUS_OK;
}

static Status remove_entry(const ColdBucket *cold, Arena *arena, Error *error)
{
    Bytes key = key_of(cold, arena);
    Entry entry;

    TRY(read_entry(cold, arena, &entry, error));
    if (entry.record_version == 0) {
        return STATUS_OK;
    }
    TRY(control_write(cold->table->store, scope_of(cold->table, key, arena), key, NULL,
                      &entry.record_version, error));
    FAULT_POINT("archive.before_removal", error);
    TRY(vault_remove(arena_printf(arena, "%s" OBJECT_SUFFIX, entry.archived.object.stem), error));
    return vault_remove(arena_printf(arena, "%s" MANIFEST_SUFFIX, entry.archived.object.stem),
                        error);
}

Status archives_remove(const ColdBucket *cold, Error *error)
{
    Arena arena = {.is_small = true};
    Status status = remove_entry(cold, &arena, error);

    arena_destroy(&arena);
    return status;
}

Status archives_is_recorded(const ColdBucket *cold, const char *url, Arena *arena,
                            bool *is_recorded, Error *error)
{
    Entry entry;

    TRY(read_entry(cold, arena, &entry, error));

    const char *stem = entry.archived.object.stem;

    /* By its last part, since two places may be two spellings of one folder. */
    *is_recorded =
        stem != NULL && !entry.is_voided &&
        bytes_start_with(bytes_of_string(strrchr(url, '/')), bytes_of_string(strrchr(stem, '/')));
    return STATUS_OK;
}

static Status clear_records(Store *store, const char *table_id, Arena *arena, Error *error)
{
    for (uint32_t number = 0; number < SCOPE_COUNT; number++) {
        TRY(control_clear(store, objects_scope(table_id, number, arena), error));
    }
    return STATUS_OK;
}

Status archives_remove_all(Store *store, const char *table_id, Arena *arena, Error *error)
{
    Folders folders;

    TRY(places_empty(store, table_id, arena, &folders, error));
    if (folders.count == 0) {
        return STATUS_OK;
    }
    TRY(clear_records(store, table_id, arena, error));
    return places_forget(store, table_id, folders, arena, error);
}
