/* Changes to tables that exist, and what the cluster remembers of such changes. */
#include "cluster/statement.h"
#include "cql/value_format.h"

static Status read_schema_table(Store *store, const char *select, const Schema *relation,
                                Arena *arena, Reply *reply, Error *error)
{
    Statement statement = statement_about(arena, select, relation);

    return statement_run(&statement, store, reply, error);
}

Status cluster_trace(Store *store, const Schema *relation, Arena *arena, Lineage *lineage,
                     Error *error)
{
    Buffer id = {0};
    Reply reply;

    *lineage = (Lineage){0};
    TRY(read_schema_table(store, "SELECT id FROM system_schema.tables", relation, arena, &reply,
                          error));
    if (reply.row_count == 0) {
        return STATUS_OK;
    }
    value_format(type_native(TYPE_UUID), reply.cells[0], &id);
    lineage->id = buffer_finish_string(&id, arena);

    TRY(read_schema_table(store,
                          "SELECT column_name, dropped_time FROM system_schema.dropped_columns",
                          relation, arena, &reply, error));
    TRY(reply_check_width(&reply, 2, error));
    for (size_t i = 0; i < reply.row_count; i++) {
        Row row = reply_row(&reply, i);
        DroppedColumn dropped = {arena_string(arena, row[0]),
                                 cell_integer(row[1]) * MICROS_PER_MILLI};

        ARENA_PUSH(arena, lineage->dropped, lineage->dropped_count, dropped);
    }
    return STATUS_OK;
}

Status cluster_alter(Store *store, const Schema *relation, Alteration alteration, Error *error)
{
    Arena arena = {0};
    Statement statement = statement_begin(&arena, "ALTER TABLE ");

    statement_add_table(&statement, relation);
    if (alteration.added != NULL) {
        statement_add(&statement, " ADD ");
        statement_add_columns(&statement, alteration.added, 1);
        statement_add(&statement, " ");
        type_render(alteration.added->type, &statement.text);
    } else if (alteration.dropped != NULL) {
        statement_add(&statement, " DROP ");
        name_render(NULL, alteration.dropped->name, &statement.text);
        statement_add(&statement, " USING TIMESTAMP ");
        buffer_add_decimal(&statement.text, alteration.dropped->timestamp);
    } else {
        buffer_printf(&statement.text, " WITH %s = %s", alteration.option->name,
                      alteration.option->value);
    }
    return statement_run_and_release(&statement, store, error);
}

Status cluster_truncate(Store *store, const Schema *relation, Error *error)
{
    Arena arena = {0};
    Statement statement = statement_begin(&arena, "TRUNCATE ");

    statement_add_table(&statement, relation);
    return statement_run_and_release(&statement, store, error);
}
