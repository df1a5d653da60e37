/* Describes a user's table: its schema, what depends on it, who is connected, and its size. */
#include "cql/parser/ddl.h"
#include "cql/text/value_format.h"
#include "store/cassandra/statement_builder.h"

/* The columns of DESCRIBE's answer. */
enum { DESCRIBED_KEYSPACE, DESCRIBED_KIND, DESCRIBED_NAME, DESCRIBED_STATEMENT, DESCRIBED_COUNT };

Status cassandra_describe(Store *store, const char *keyspace, const char *name, Arena *arena,
                          Schema *schema, Error *error)
{
    Statement statement = statement_begin(arena, "DESCRIBE TABLE ");
    TypeScope scope = {arena, keyspace, .lookup = cassandra_look_up_type, .lookup_context = store};
    Reply reply;
    Ddl ddl;

    name_render(keyspace, name, &statement.text);
    TRY(statement_run(&statement, store, &reply, error));
    TRY(reply_check_width(&reply, DESCRIBED_COUNT, error));
    if (reply.row_count == 0 || !bytes_are_word(reply.cells[DESCRIBED_KIND], "table")) {
        return FAIL(error, "%s.%s is not a table", keyspace, name);
    }
    TRY(ddl_parse(reply.cells[DESCRIBED_STATEMENT], scope, &ddl, error));
    *schema = ddl.schema;
    return STATUS_OK;
}

static void add_dependent(TableInfo *info, const char *kind, Bytes name, Arena *arena)
{
    const char *text = arena_printf(arena, "%s %.*s", kind, BYTES_ARGS(name));

    ARENA_PUSH(arena, info->dependents, info->dependent_count, text);
}

static Status find_dependents(Store *store, const Schema *relation, Arena *arena, TableInfo *info,
                              Error *error)
{
    static const struct {
        const char *kind;
        const char *select; /* the base table's name, and its own */
    } catalogues[] = {
        {"the materialized view", "SELECT base_table_name, view_name FROM system_schema.views"},
        {"the index", "SELECT table_name, index_name FROM system_schema.indexes"},
        {"the trigger", "SELECT table_name, trigger_name FROM system_schema.triggers"},
    };

    for (size_t i = 0; i < COUNT_OF(catalogues); i++) {
        Statement statement = statement_begin(arena, catalogues[i].select);
        Reply reply;

        statement_bind(&statement, " WHERE keyspace_name = ?", bytes_of_string(relation->keyspace));
        TRY(statement_run(&statement, store, &reply, error));
        TRY(reply_check_width(&reply, 2, error));
        for (size_t row = 0; row < reply.row_count; row++) {
            if (bytes_equal(reply_row(&reply, row)[0], bytes_of_string(relation->name))) {
                add_dependent(info, catalogues[i].kind, reply_row(&reply, row)[1], arena);
            }
        }
    }
    return STATUS_OK;
}

/* Cassandra has `cdc = true`, and ScyllaDB `cdc = {'enabled': 'true', ...}`. */
static Status find_change_capture(Store *store, const Schema *relation, Arena *arena,
                                  TableInfo *info, Error *error)
{
    Schema current;

    TRY(cassandra_describe(store, relation->keyspace, relation->name, arena, &current, error));
    const char *setting = schema_option(&current, "cdc");

    if (setting != NULL && strstr(setting, "true") != NULL) {
        add_dependent(info, "CDC on", bytes_of_string(relation->name), arena);
    }
    return STATUS_OK;
}

static void add_client(TableInfo *info, Row client, Arena *arena)
{
    Cell driver = client[1].size > 0 ? client[1] : bytes_of_string("a client");
    Buffer text = {0};

    if (bytes_are_word(driver, "pail")) {
        return;
    }
    buffer_printf(&text, "%.*s at ", BYTES_ARGS(driver));
    value_format(type_native(TYPE_INET), client[0], &text);

    const char *described = buffer_finish_string(&text, arena);
    for (size_t i = 0; i < info->client_count; i++) {
        if (strcmp(info->clients[i], described) == 0) {
            return;
        }
    }
    ARENA_PUSH(arena, info->clients, info->client_count, described);
}

static void find_clients(Store *store, size_t host, Arena *arena, TableInfo *info)
{
    Statement statement = statement_begin(arena, "SELECT address, driver_name FROM ");
    bool on_scylla = driver_is_to_scylla(cassandra_of(store)->driver);
    Reply reply;
    Error cause;

    statement_add(&statement, on_scylla ? "system.clients" : "system_views.clients");
    if (statement_run_on_host(&statement, store, host, 2, &reply, &cause) != STATUS_OK) {
        info->clients_unknown = arena_string(arena, bytes_of_string(cause.message));
        return;
    }
    for (size_t row = 0; row < reply.row_count; row++) {
        add_client(info, reply_row(&reply, row), arena);
    }
}

/* Each node estimates the ranges that it is the first replica of. One that cannot adds nothing. */
static void add_estimate(Store *store, size_t host, const Schema *relation, Arena *arena,
                         TableInfo *info)
{
    Statement statement = statement_about(
        arena, "SELECT mean_partition_size, partitions_count FROM system.size_estimates", relation);
    Reply reply;
    Error unused;

    if (statement_run_on_host(&statement, store, host, 2, &reply, &unused) != STATUS_OK) {
        return;
    }
    for (size_t i = 0; i < reply.row_count; i++) {
        Row range = reply_row(&reply, i);

        info->estimated_bytes +=
            (uint64_t)cell_integer(range[0]) * (uint64_t)cell_integer(range[1]);
    }
}

Status cassandra_table_info(Store *store, const Schema *relation, Arena *arena, TableInfo *info,
                            Error *error)
{
    *info = (TableInfo){0};
    TRY(find_dependents(store, relation, arena, info, error));
    TRY(find_change_capture(store, relation, arena, info, error));
    for (size_t host = 0; host < driver_host_count(cassandra_of(store)->driver); host++) {
        find_clients(store, host, arena, info);
        add_estimate(store, host, relation, arena, info);
    }
    return STATUS_OK;
}
