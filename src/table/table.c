#include "table/table.h"

#include "table/directory.h"
#include "table/route.h"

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

static Status load(Table *table, Error *error)
{
    TRY(definition_read(table->store, table->name, &table->arena, &table->definition, error));
    TRY(check_ready(&table->definition, table->name, error));
    table->schema = &table->definition.schema;
    table->relations = relations_of(&table->definition, &table->arena);
    table->time = definition_time_column(&table->definition);
    return STATUS_OK;
}

Status table_open(Node *node, const char *name, Table **table, Error *error)
{
    Table *opened = memory_new(1, sizeof *opened);

    opened->node = node;
    opened->store = node->store;
    opened->name = arena_string(&opened->arena, bytes_of_string(name));
    opened->routes = route_cache_new();
    opened->opened = opened_buckets_new();
    if (load(opened, error) != STATUS_OK) {
        table_close(opened);
        return STATUS_FAILED;
    }
    *table = opened;
    return STATUS_OK;
}

void table_close(Table *table)
{
    if (table != NULL) {
        route_cache_free(table->routes);
        free(table->opened);
        arena_destroy(&table->arena);
        free(table);
    }
}

static void adopt_settings(Table *table, const Definition *current)
{
    Definition *known = &table->definition;

    known->target = current->target;
    known->references_filled = current->references_filled;
    known->record_version = current->record_version;
    if (known->reference == NULL && current->reference != NULL) {
        known->reference = schema_column(table->schema, current->reference)->name;
        table->relations.references = relations_of(known, &table->arena).references;
    }
}

static Status refresh(Table *table, Error *error)
{
    int64_t version = table->node->version;
    Arena arena = {0};
    Definition current;
    Status status = definition_read(table->store, table->name, &arena, &current, error);

    if (status == STATUS_OK &&
        (current.state != TABLE_READY || strcmp(current.id, table->definition.id) != 0)) {
        status = FAIL(error, "the table %s has been dropped", table->name);
    }
    if (status == STATUS_OK && version > table->version) {
        adopt_settings(table, &current);
        table->version = version;
    }
    arena_destroy(&arena);
    return status;
}

typedef struct Request {
    Table *table;
    TaskFunction *function;
    void *argument;
} Request;

static Status run_request(void *argument, Error *error)
{
    Request *request = argument;

    if (request->table->version != request->table->node->version) {
        TRY(refresh(request->table, error));
    }
    return request->function(request->argument, error);
}

Status table_run(Table *table, TaskFunction *function, void *argument, Error *error)
{
    Request request = {table, function, argument};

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
    Label label = bucket_label(bucket->cut.width, bucket->span.from);

    return table_partition_key(table, tenant, arena_copy(arena, bytes_of_string(label.text)),
                               cell_of_bigint(arena, bucket_part(bucket, shard)), arena);
}

Status table_each_tenant(Table *table, TenantVisitor *visit, void *context, Error *error)
{
    /* Each list is read into one arena while the other still holds the place to go on from. */
    Arena arenas[2] = {0};
    PartitionList list = {0};
    Status status = STATUS_OK;

    for (size_t turn = 0; status == STATUS_OK && (turn == 0 || cell_has_value(list.resume));
         turn++) {
        arena_rewind(&arenas[turn % 2]);
        status =
            table->store->operations->list_partitions(table->store, &table->relations.directory,
                                                      list.resume, &arenas[turn % 2], &list, error);
        for (size_t i = 0; status == STATUS_OK && i < list.count; i++) {
            status = visit(context, list.keys[i], error);
        }
    }
    arena_destroy(&arenas[0]);
    arena_destroy(&arenas[1]);
    return status;
}
