#include "cli/reports/migration_preview.h"

#include "runtime/show.h"
#include "store/cassandra/cassandra_store.h"
#include "store/cassandra/system_queries.h"

static void add_grant(const char *right, const char *keyspace, const char *table, const char *role,
                      Buffer *text)
{
    buffer_printf(text, "GRANT %s ON %s ", right, table != NULL ? "TABLE" : "KEYSPACE");
    name_render(table != NULL ? keyspace : NULL, table != NULL ? table : keyspace, text);
    buffer_add_string(text, " TO ");
    name_render(NULL, role, text);
    buffer_add_string(text, ";\n");
}

static void add_use(const char *keyspace, const char *table, const char *role, Buffer *text)
{
    add_grant("SELECT", keyspace, table, role, text);
    add_grant("MODIFY", keyspace, table, role, text);
}

/* Cassandra lets a role write to a table only if it may also modify the table's views. */
static void add_views(Session *session, const Schema *origin, const char *role, Buffer *text)
{
    const char **views;
    size_t count;
    Error error;

    if (system_query_view_names(session->store, origin, &session->arena, &views, &count, &error) !=
        STATUS_OK) {
        buffer_add_string(text, "-- and MODIFY on each of its views, which could not be listed\n");
        return;
    }
    for (size_t i = 0; i < count; i++) {
        add_grant("MODIFY", origin->keyspace, views[i], role, text);
    }
}

void preview_print_tables(Session *session, const Definition *definition)
{
    const char *keyspace = definition->schema.keyspace;
    const char *control = session->store->control_keyspace;
    BackingTables backing = backing_tables_of(definition, &session->arena);
    const Schema *tables[] = {&backing.data, &backing.directory, &backing.references};
    size_t table_count = COUNT_OF(tables) - (definition->reference == NULL);
    TopologySettings address = {.user = "pail"};
    Buffer text = {0};
    Error unused;

    /* This cannot fail: the same URL was parsed to connect. */
    status_ignore(
        cassandra_parse_url(session_database(session), &session->arena, &address, &unused));

    buffer_add_string(&text, "-- The tables beside the origin, which pail adopt makes:\n");
    for (size_t i = 0; i < table_count; i++) {
        schema_render_table(tables[i], &text);
        buffer_add_string(&text, ";\n");
    }
    buffer_add_string(&text,
                      "\n-- The grants that pail's role needs. Make the control keyspace first,\n"
                      "-- or let pail make it with CREATE ON ALL KEYSPACES:\n");
    add_grant("CREATE", keyspace, NULL, address.user, &text);
    add_grant("CREATE", control, NULL, address.user, &text);
    add_use(control, NULL, address.user, &text);
    add_use(keyspace, definition->schema.name, address.user, &text);
    add_views(session, &definition->schema, address.user, &text);

    buffer_add_string(
        &text, "\n-- A role that did not itself adopt the table needs these too. They can be\n"
               "-- given after the adoption, which puts an id in the names:\n");
    for (size_t i = 0; i < table_count; i++) {
        add_use(keyspace, tables[i]->name, address.user, &text);
    }
    puts(buffer_finish_string(&text, &session->arena));
}

void preview_print_cost(const Forecast *forecast, uint64_t max_rate)
{
    printf("rows to move:    %s%s\n", forecast->is_estimate ? "roughly " : "",
           show_count(forecast->size.rows).text);
    printf("likely duration: %s with one worker, judged by reading %s\n",
           show_duration(MAX_OF(forecast_duration(forecast, max_rate), 1000)).text,
           show_counted(forecast->rows_read, "row").text);
    printf("extra disk:      %s of values on each replica, before compression\n",
           show_bytes(forecast->size.bytes).text);
    puts("it comes back:   after pail move ID reclaim, when the origin is next compacted");
}
