/*
 * A file is PLACE/TABLE-ID/TENANT'S HASH/LABEL.GENERATION.START.RANDOM.SUFFIX, so its name leads to
 * its record.
 */
#include "table/archives.h"

#include "archive/manifest.h"
#include "layout/packing.h"
#include "runtime/fault.h"
#include "runtime/random.h"
#include "table/control.h"
#include "table/registry.h"

#include <inttypes.h>
#include <xxhash.h>

enum { SCOPE_COUNT = 64 };

/* It shows that the place is there: an empty mount point must not pass for an empty archive. */
static const char schema_file[] = "schema.cql";

static const char *places_scope(const char *table_id, Arena *arena)
{
    return arena_printf(arena, "archives/%s/places", table_id);
}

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

static Status add_place(Table *table, const char *url, Arena *arena, int64_t *place, Error *error)
{
    const char *folder = arena_printf(arena, "%s/%s-%s", url, table->name, table->definition.id);
    Buffer schema = {0};
    int64_t version = 0;

    schema_render(table->schema, &schema);
    TRY(vault_put(arena_printf(arena, "%s/%s", folder, schema_file), buffer_finish(&schema, arena),
                  error));

    json_t *object = memory_check(json_object());

    *place = (int64_t)(XXH3_64bits(folder, strlen(folder)) >> 1);
    field_set_string(object, "folder", folder);

    Status status = control_write(table->store, places_scope(table->definition.id, arena),
                                  cell_of_bigint(arena, *place), object, &version, error);

    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

Status archives_add_place(Table *table, const char *url, int64_t *place, Error *error)
{
    Arena arena = {0};
    Status status = add_place(table, url, &arena, place, error);

    arena_destroy(&arena);
    return status;
}

static Status read_folder(const ControlRecord *record, Arena *arena, const char **folder,
                          Error *error)
{
    Fields fields = {.arena = arena};
    Buffer schema = {0};

    TRY(control_decode(record, &fields.object, error));
    *folder = field_string(&fields, "folder");
    json_decref(fields.object);
    if (*folder == NULL) {
        return CONTROL_DAMAGED(error, "an archive");
    }

    Status status =
        vault_get(arena_printf(arena, "%s/%s", *folder, schema_file), 0, 1, &schema, error);

    buffer_destroy(&schema);
    TRY_IN(status, error,
           "an archive is away (if it is gone for good, make this file anew, with any text)");
    return STATUS_OK;
}

static const char *tenant_folder(const Table *table, const Cell *tenant, const char *folder,
                                 Arena *arena)
{
    Bytes key = registry_key(table, tenant, arena);
    Buffer path = {0};

    buffer_printf(&path, "%s/", folder);
    buffer_add_hex(&path, bytes_of(manifest_digest(key, arena).data, sizeof(XXH128_hash_t)));
    return buffer_finish_string(&path, arena);
}

Status archives_new_stem(const ColdBucket *cold, int64_t place, Arena *arena, const char **stem,
                         Error *error)
{
    const Table *table = cold->table;
    Label label = bucket_name(&cold->bucket);
    ControlRecord record;
    const char *folder;

    TRY(table->store->operations->control_get(table->store,
                                              places_scope(table->definition.id, arena),
                                              cell_of_bigint(arena, place), arena, &record, error));
    TRY(read_folder(&record, arena, &folder, error));
    for (char *sign; (sign = strpbrk(label.text, ":+")) != NULL;) {
        *sign = '_';
    }
    *stem =
        arena_printf(arena, "%s/%s.%" PRId64 ".%" PRId64 ".%08" PRIx32,
                     tenant_folder(table, cold->tenant, folder, arena), label.text,
                     cold->bucket.generation, cold->bucket.span.from, (uint32_t)random_positive());
    return STATUS_OK;
}

bool archives_parse_name(const char *url, Bucket *bucket)
{
    const char *dot = strchr(strrchr(url, '/'), '.');
    char *end;

    if (dot == NULL) {
        return false;
    }
    bucket->generation = strtoll(dot + 1, &end, 10);
    if (*end != '.' || bucket->generation < 1) {
        return false;
    }
    bucket->span.from = strtoll(end + 1, &end, 10);
    return *end == '.' && bucket->span.from >= INSTANT_FIRST && bucket->span.from < INSTANT_END;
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

typedef struct FileVisits {
    const Table *table;
    const Cell *tenant;
    UrlVisitor *visit;
    void *context;
    Arena arena;
} FileVisits;

static Status visit_place(void *context, const ControlRecord *record, Error *error)
{
    FileVisits *visits = context;
    const char *folder;

    TRY(read_folder(record, &visits->arena, &folder, error));
    return vault_each(tenant_folder(visits->table, visits->tenant, folder, &visits->arena),
                      visits->visit, visits->context, error);
}

Status archives_each_file(Table *table, const Cell *tenant, UrlVisitor *visit, void *context,
                          Error *error)
{
    FileVisits visits = {table, tenant, visit, context};
    const char *places = places_scope(table->definition.id, &visits.arena);
    Status status = store_control_each(table->store, places, visit_place, &visits, error);

    arena_destroy(&visits.arena);
    return status;
}

Status archives_has_places(Table *table, bool *has_any, Error *error)
{
    Arena arena = {.is_small = true};
    Status status =
        control_has_any(table->store, places_scope(table->definition.id, &arena), has_any, error);

    arena_destroy(&arena);
    return status;
}

typedef struct Clearance {
    Store *store;
    const char *table_id;
    Arena arena;
    const char **folders;
    size_t folder_count;
} Clearance;

static Status remove_file(void *context, const char *url, Error *error)
{
    (void)context;
    return strcmp(strrchr(url, '/') + 1, schema_file) == 0 ? STATUS_OK : vault_remove(url, error);
}

static Status empty_place(void *context, const ControlRecord *record, Error *error)
{
    Clearance *clearance = context;
    Arena *arena = &clearance->arena;
    const char *folder;

    TRY(read_folder(record, arena, &folder, error));
    ARENA_PUSH(arena, clearance->folders, clearance->folder_count, folder);
    return vault_each(folder, remove_file, NULL, error);
}

/* The files that show the places to be there go last: two places may be one folder. */
static Status clear_all(Clearance *clearance, Error *error)
{
    Arena *arena = &clearance->arena;
    const char *places = places_scope(clearance->table_id, arena);

    TRY(store_control_each(clearance->store, places, empty_place, clearance, error));
    if (clearance->folder_count == 0) {
        return STATUS_OK;
    }
    for (uint32_t number = 0; number < SCOPE_COUNT; number++) {
        TRY(control_clear(clearance->store, objects_scope(clearance->table_id, number, arena),
                          error));
    }
    TRY(control_clear(clearance->store, places, error));
    for (size_t i = 0; i < clearance->folder_count; i++) {
        TRY(vault_remove(arena_printf(arena, "%s/%s", clearance->folders[i], schema_file), error));
    }
    return STATUS_OK;
}

Status archives_remove_all(Store *store, const char *table_id, Error *error)
{
    Clearance clearance = {store, table_id};
    Status status = clear_all(&clearance, error);

    arena_destroy(&clearance.arena);
    return status;
}
