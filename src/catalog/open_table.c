#include "catalog/open_table.h"

#include "archive/object_reader.h"
#include "rows/index/directory_cache.h"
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

static Table *table_new(Process *process, const char *name)
{
    Table *table = memory_new(1, sizeof *table);

    table->process = process;
    table->store = process->store;
    table->name = arena_string(&table->arena, bytes_of_string(name));
    table->router = router_new();
    table->opened = opened_buckets_new();
    table->directory_cache = directory_cache_new();
    table->object_reader = object_reader_new(&table->definition.schema);
    return table;
}

static void derive_from_definition(Table *table)
{
    table->schema = &table->definition.schema;
    table->backing = backing_tables_of(&table->definition, &table->arena);
    table->time = definition_time_column(&table->definition);
    table->seed = XXH3_64bits(table->definition.id, strlen(table->definition.id));
}

Status table_open(Process *process, const char *name, Table **table, Error *error)
{
    Table *opened = table_new(process, name);
    Definition *definition = &opened->definition;

    if (definition_read(process->store, name, &opened->arena, definition, error) != STATUS_OK ||
        check_ready(definition, name, error) != STATUS_OK) {
        table_close(opened);
        return STATUS_FAILED;
    }
    derive_from_definition(opened);
    *table = opened;
    return STATUS_OK;
}

Table *table_open_unmanaged(Process *process, const Definition *definition)
{
    Table *table = table_new(process, "");

    table->name = definition_name(&definition->schema, &table->arena);
    table->definition = *definition;
    table->definition.id = "";
    table->definition.adopted = true;
    table->is_unmanaged = true;
    derive_from_definition(table);
    return table;
}

void table_close(Table *table)
{
    if (table != NULL) {
        router_free(table->router);
        free(table->opened);
        free(table->directory_cache);
        object_reader_free(table->object_reader);
        arena_destroy(&table->arena);
        free(table);
    }
}
