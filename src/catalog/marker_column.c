#include "catalog/marker_column.h"

#include "control/barrier.h"
#include "control/format_version.h"
#include "control/record.h"
#include "store/cassandra/cassandra.h"

/* Several processes may do this at once, and all but one then fail to add the column. */
static Status add_column(Store *store, const Definition *definition, Arena *arena, Error *error)
{
    Schema data = backing_tables_of(definition, arena).data;
    Column column = {data.marker, type_native(TYPE_BOOLEAN)};
    Status status = cassandra_alter(store, &data, (Alteration){.added = &column}, error);
    Error unused;
    Schema found;

    if (status != STATUS_OK &&
        cassandra_describe(store, data.keyspace, data.name, arena, &found, &unused) == STATUS_OK &&
        schema_column(&found, column.name) != NULL) {
        return STATUS_OK;
    }
    return status;
}

static Status add_and_record(Table *table, Error *error)
{
    ScopedArena arena = {0};
    Definition definition;

    TRY(definition_read(table->store, table->name, &arena, &definition, error));
    if (!definition_is_still(&definition, table->definition.id) || definition.has_markers) {
        return STATUS_OK;
    }
    definition.has_markers = true;
    TRY_IN(add_column(table->store, &definition, &arena, error), error,
           "cannot add a column to the data table of %s", table->name);
    TRY(control_state_read_counter(table->store, COUNTER_GENERATIONS, &definition.first_marked,
                                   error));
    definition.first_marked++;
    return definition_write(table->store, &definition, error);
}

/* A generation gets no write before a barrier, so every process knows of the column by then. */
Status marker_column_add(Table *table, Error *error)
{

    bool may_write = table->store->hides_row_markers && !table->definition.has_markers;

    TRY(may_write ? format_raise(table->store, &may_write, error) : STATUS_OK);
    if (!may_write) {
        return STATUS_OK;
    }

    TRY_RETRYING(add_and_record(table, error));
    return barrier_pass(table->process, (StateUpdate){0}, error);
}
