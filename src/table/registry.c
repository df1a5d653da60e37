#include "table/registry.h"

#include "table/control.h"

#include <stdio.h>

/* A scope is one partition of the control table, so a table's records are spread over several. */
enum { SCOPE_COUNT = 16, TENANT_MARK = 't' };

static const char default_key[] = "default";

typedef struct Scope {
    char name[64];
} Scope;

static Scope scope_numbered(const char *table_id, unsigned number)
{
    Scope scope;

    snprintf(scope.name, sizeof scope.name, "registry/%s/%u", table_id, number);
    return scope;
}

static Scope scope_of(const char *table_id, Bytes key)
{
    return scope_numbered(table_id, shard_of_key(key, SCOPE_COUNT));
}

Bytes registry_key(const Table *table, const Cell *tenant, Arena *arena)
{
    Buffer key = {0};

    if (tenant == NULL) {
        return bytes_of_string(default_key);
    }
    buffer_add_byte(&key, TENANT_MARK);
    cells_pack(&key, tenant, table->schema->partition_count);
    return buffer_finish(&key, arena);
}

const Cell *registry_tenant(const Table *table, Bytes key, Arena *arena)
{
    Reader reader = reader_of(key);

    if (!reader_accept(&reader, TENANT_MARK)) {
        return NULL;
    }
    return cells_unpack(&reader, arena, table->schema->partition_count);
}

static json_t *to_json(const Registration *registration)
{
    json_t *segments = json_array();
    json_t *slot_counts = json_array();
    json_t *fence = NULL;

    for (size_t i = 0; i < registration->overrides.count; i++) {
        const Segment *segment = &registration->overrides.segments[i];
        json_t *item =
            json_pack("[I, I, s, i, I, b]", (json_int_t)segment->span.from,
                      (json_int_t)segment->span.to, width_name(segment->cut.width).text,
                      segment->cut.shards, (json_int_t)segment->generation, segment->pinned);

        json_array_append_new(segments, memory_check(item));
    }
    for (size_t i = 0; i < registration->slot_count_count; i++) {
        json_array_append_new(slot_counts,
                              memory_check(json_integer(registration->slot_counts[i])));
    }
    if (registration->changing) {
        fence = memory_check(json_pack("[I, I]", (json_int_t)registration->fence.from,
                                       (json_int_t)registration->fence.to));
    }
    return json_pack("{s:o, s:o, s:o*}", "segments", segments, "slots", slot_counts, "fence",
                     fence);
}

static bool segment_from_json(json_t *item, Instant earliest, Segment *segment)
{
    json_int_t from;
    json_int_t to;
    json_int_t generation;
    const char *width;
    int pinned;
    Error unused;

    if (json_unpack(item, "[I, I, s, i, I, b]", &from, &to, &width, &segment->cut.shards,
                    &generation, &pinned) != 0 ||
        width_parse(width, &segment->cut.width, &unused) != STATUS_OK) {
        return false;
    }
    segment->span = (Span){from, to};
    segment->generation = generation;
    segment->pinned = pinned;
    return from >= earliest && from < to && segment->cut.shards >= 1 &&
           segment->cut.shards <= MAX_SHARDS;
}

static bool from_json(json_t *object, Arena *arena, Registration *registration)
{
    json_t *items = json_object_get(object, "segments");
    json_t *slot_counts = json_object_get(object, "slots");
    json_t *fence = json_object_get(object, "fence");
    Segment *segments = ARENA_ARRAY(arena, Segment, json_array_size(items));
    bool intact = json_is_array(items) && json_array_size(slot_counts) <= REGISTRY_MAX_SLOT_COUNTS;

    registration->overrides = (Layout){segments, json_array_size(items)};
    for (size_t i = 0; intact && i < json_array_size(items); i++) {
        Instant earliest = i == 0 ? INSTANT_FIRST : segments[i - 1].span.to;

        intact = segment_from_json(json_array_get(items, i), earliest, &segments[i]);
    }
    for (size_t i = 0; intact && i < json_array_size(slot_counts); i++) {
        registration->slot_counts[i] = (uint32_t)json_integer_value(json_array_get(slot_counts, i));
        registration->slot_count_count++;
        intact = registration->slot_counts[i] > 0;
    }
    registration->changing = fence != NULL;
    registration->fence.from = json_integer_value(json_array_get(fence, 0));
    registration->fence.to = json_integer_value(json_array_get(fence, 1));
    return intact;
}

Status registry_read(Table *table, Bytes key, Arena *arena, Registration *registration,
                     Error *error)
{
    Store *store = table->store;
    Scope scope = scope_of(table->definition.id, key);
    ControlRecord record;
    json_t *object;

    TRY(store->operations->control_get(store, scope.name, key, arena, &record, error));
    *registration = (Registration){.record_version = record.version};
    if (record.version == 0) {
        return STATUS_OK;
    }
    TRY(control_decode(&record, &object, error));

    bool intact = from_json(object, arena, registration);
    json_decref(object);
    return intact ? STATUS_OK : CONTROL_DAMAGED(error, "a tenant's layout");
}

Status registry_write(Table *table, Bytes key, Registration *registration, Error *error)
{
    Store *store = table->store;
    Scope scope = scope_of(table->definition.id, key);
    Arena arena = {0};
    ControlRecord record = {.key = key};

    if (registration->changing || registration->overrides.count > 0 ||
        registration->slot_count_count > 0) {
        record = control_encode(key, to_json(registration), &arena);
    }

    Status status = store->operations->control_swap(store, scope.name, registration->record_version,
                                                    &record, error);
    if (status == STATUS_OK) {
        registration->record_version = record.version;
    }
    arena_destroy(&arena);
    return status;
}

static Status visit_scopes(Store *store, const char *table_id, ControlVisitor *visit, void *context,
                           Error *error)
{
    for (unsigned number = 0; number < SCOPE_COUNT; number++) {
        Scope scope = scope_numbered(table_id, number);

        TRY(store_control_each(store, scope.name, visit, context, error));
    }
    return STATUS_OK;
}

Status registry_each(Table *table, ControlVisitor *visit, void *context, Error *error)
{
    return visit_scopes(table->store, table->definition.id, visit, context, error);
}

typedef struct Removal {
    Store *store;
    const char *table_id;
} Removal;

static Status remove_record(void *context, const ControlRecord *record, Error *error)
{
    const Removal *removal = context;
    Scope scope = scope_of(removal->table_id, record->key);
    ControlRecord gone = {.key = record->key};

    return removal->store->operations->control_swap(removal->store, scope.name, record->version,
                                                    &gone, error);
}

Status registry_remove_all(Store *store, const char *table_id, Error *error)
{
    Removal removal = {store, table_id};

    return visit_scopes(store, table_id, remove_record, &removal, error);
}
