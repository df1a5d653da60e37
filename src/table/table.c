#include "table/table.h"

#include "archive/library.h"
#include "table/glance.h"
#include "table/router.h"

#include <xxhash.h>

static Status check_ready(const Definition *definition, const char *name, Error *error)
{
    if (definition->record_version == 0) {
        return FAIL(error, "there is no table %s: pail tables lists them", name);
    }
    if (definition->state == TABLE_CREATING) {
        return FAIL(error,
                    "the table %s is only half made: run the same command again to finish "
                    "it, or pail drop",
                    name);
    }
    if (definition->state == TABLE_DROPPING) {
        return FAIL(error, "the table %s is being dropped: pail drop finishes that", name);
    }
    return STATUS_OK;
}

static Table *table_new(Node *node, const char *name)
{
    Table *table = memory_new(1, sizeof *table);

    table->node = node;
    table->store = node->store;
    table->name = arena_string(&table->arena, bytes_of_string(name));
    table->router = router_new();
    table->opened = opened_buckets_new();
    table->glances = glances_new();
    table->library = library_new(&table->definition.schema);
    return table;
}

static void derive_from_definition(Table *table)
{
    table->schema = &table->definition.schema;
    table->relations = relations_of(&table->definition, &table->arena);
    table->time = definition_time_column(&table->definition);
    table->seed = XXH3_64bits(table->definition.id, strlen(table->definition.id));
}

Status table_open(Node *node, const char *name, Table **table, Error *error)
{
    Table *opened = table_new(node, name);
    Definition *definition = &opened->definition;

    if (definition_read(node->store, name, &opened->arena, definition, error) != STATUS_OK ||
        check_ready(definition, name, error) != STATUS_OK) {
        table_close(opened);
        return STATUS_FAILED;
    }
    derive_from_definition(opened);
    *table = opened;
    return STATUS_OK;
}

Table *table_borrow(Node *node, const Definition *definition)
{
    Table *table = table_new(node, "");

    table->name = definition_name(&definition->schema, &table->arena);
    table->definition = *definition;
    table->definition.id = "";
    table->definition.adopted = true;
    table->is_foreign = true;
    derive_from_definition(table);
    return table;
}

void table_close(Table *table)
{
    if (table != NULL) {
        router_free(table->router);
        free(table->opened);
        free(table->glances);
        library_free(table->library);
        arena_destroy(&table->arena);
        free(table);
    }
}

static void adopt_settings(Table *table, const Definition *current)
{
    Definition *known = &table->definition;

    known->target = current->target;
    known->width = current->width;
    known->references_filled = current->references_filled;
    known->references_swept_at = current->references_swept_at;
    known->has_left_origin = current->has_left_origin;
    known->truncations = current->truncations;
    known->key_ttl = current->key_ttl;
    if (!known->has_markers && current->has_markers) {
        known->has_markers = true;
        known->first_marked = current->first_marked;
        table->relations.data.marker = relations_of(known, &table->arena).data.marker;
    }
    table->is_outdated |= known->revision != current->revision;
    if (known->reference == NULL && current->reference != NULL) {
        known->reference = schema_column(table->schema, current->reference)->name;
        table->relations.references = relations_of(known, &table->arena).references;
    }
}

static Status refresh(Table *table, Error *error)
{
    int64_t version = table->node->state.version;
    Arena arena = {0};
    Definition current;
    Status status = definition_read(table->store, table->name, &arena, &current, error);

    if (status == STATUS_OK && !definition_is_still(&current, table->definition.id)) {
        status = FAIL(error, "the table %s has been dropped", table->name);
    }
    if (status == STATUS_OK && current.reference != NULL &&
        schema_column(table->schema, current.reference) == NULL) {
        status = FAIL(error, "the table %s has been altered: run the command again", table->name);
    }
    if (status == STATUS_OK && version > table->version) {
        adopt_settings(table, &current);
        table->version = version;
    }
    arena_destroy(&arena);
    return status;
}

typedef struct Run {
    Table *table;
    TaskFunction *function;
    void *argument;
} Run;

Status table_catch_up(Table *table, Error *error)
{
    if (table->version == table->node->state.version || table->is_foreign) {
        return STATUS_OK;
    }
    return refresh(table, error);
}

static Status run_request(void *argument, Error *error)
{
    Run *request = argument;

    TRY(table_catch_up(request->table, error));
    return request->function(request->argument, error);
}

Status table_run(Table *table, TaskFunction *function, void *argument, Error *error)
{
    Run request = {table, function, argument};

    return node_run(table->node, run_request, &request, error);
}

size_t table_reference_index(const Table *table)
{
    const Column *column = schema_column(table->schema, table->definition.reference);

    return (size_t)(column - schema_row_columns(table->schema));
}

const Cell *table_partition_key(const Table *table, const Cell *tenant, Cell first, Cell second,
                                Arena *arena)
{
    size_t count = table->schema->partition_count;
    Cell *key = arena_allocate(arena, (count + 2) * sizeof *key);

    memcpy(key, tenant, count * sizeof *key);
    key[count] = first;
    key[count + 1] = second;
    return key;
}

const Cell *table_data_partition(const Table *table, const Cell *tenant, const Bucket *bucket,
                                 uint32_t shard, Arena *arena)
{
    if (!home_has_buckets(bucket->home)) {
        return tenant;
    }

    Label label = bucket_label(bucket->cut.width, bucket->span.from);
    return table_partition_key(table, tenant, arena_copy(arena, bytes_of_string(label.text)),
                               cell_of_bigint(arena, bucket_part(bucket, shard)), arena);
}

const Schema *table_relation(const Table *table, Home home)
{
    if (home_has_buckets(home)) {
        return &table->relations.data;
    }
    return home == HOME_ORIGIN ? table->schema : &table->plain;
}

bool table_row_slice(const Table *table, const Cell *tenant, Layout layout, Row key, Arena *arena,
                     Slice *slice)
{
    const Schema *schema = table->schema;
    Instant instant = table_instant_of(table, key);
    const Segment *segment = layout_find_at(layout, instant);

    if (segment == NULL) {
        return false;
    }

    Bucket bucket = segment_bucket_at(segment, instant);
    KeyRange range = key_range_of_prefix(schema, key, schema->clustering_count, arena);
    uint32_t shard = shard_of_key(range.start.order, (uint32_t)bucket.cut.shards);

    *slice = (Slice){table_relation(table, bucket.home),
                     table_data_partition(table, tenant, &bucket, shard, arena), range};
    return true;
}

static const char *keep_name(Table *table, const char *kept, const char *name)
{
    if (name == NULL || (kept != NULL && strcmp(kept, name) == 0)) {
        return name == NULL ? NULL : kept;
    }
    return arena_string(&table->arena, bytes_of_string(name));
}

void table_set_plain(Table *table, const char *keyspace, const char *name)
{
    keyspace = keep_name(table, table->plain.keyspace, keyspace);
    name = keep_name(table, table->plain.name, name);
    if (keyspace != table->plain.keyspace || name != table->plain.name) {
        table->plain = relations_plain(table->schema, keyspace, name, &table->arena);
    }
}

static Status do_nothing(void *argument, Error *error)
{
    (void)argument;
    (void)error;
    return STATUS_OK;
}

Status table_refresh(Table *table, Error *error)
{
    return table_run(table, do_nothing, NULL, error);
}
