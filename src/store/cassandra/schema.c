/* Looks up, creates and drops keyspaces, tables and user types. */
#include "cql/types/members.h"
#include "store/cassandra/statement_builder.h"

static Members text_members(TypeKind kind, Cell value, Arena *arena)
{
    Type *type = ARENA_NEW(arena, Type);

    type->kind = kind;
    type->member_count = kind == TYPE_MAP ? 2 : 1;
    type->members = ARENA_ARRAY(arena, TypeMember, type->member_count);
    for (size_t i = 0; i < type->member_count; i++) {
        type->members[i].type = type_native(TYPE_TEXT);
    }
    return members_of(type, value);
}

/* Gives the keyspace's replication as a WITH clause, or NULL if there is no such keyspace. */
static Status read_replication(Store *store, const char *keyspace, Arena *arena,
                               const char **options, Error *error)
{
    Statement statement = statement_begin(arena, "SELECT replication FROM system_schema.keyspaces");
    Buffer text = {0};
    Reply reply;

    statement_bind(&statement, " WHERE keyspace_name = ?", bytes_of_string(keyspace));
    TRY(statement_run(&statement, store, &reply, error));
    *options = NULL;
    if (reply.row_count == 0) {
        return STATUS_OK;
    }

    Members members = text_members(TYPE_MAP, reply.cells[0], arena);
    buffer_add_string(&text, "replication = {");
    while (members_next(&members)) {
        if (members.taken > 1) {
            buffer_add_string(&text, members.taken % 2 == 0 ? ": " : ", ");
        }
        buffer_add_quoted(&text, members.cell, '\'');
    }
    buffer_add_byte(&text, '}');
    *options = buffer_finish_string(&text, arena);
    return STATUS_OK;
}

static Status create_keyspace(Store *store, const char *keyspace, const char *options, Arena *arena,
                              Error *error)
{
    Statement statement = statement_begin(arena, "CREATE KEYSPACE IF NOT EXISTS ");
    Reply reply;

    name_render(NULL, keyspace, &statement.text);
    statement_add(&statement, " WITH ");
    statement_add(&statement, options);
    TRY_IN(statement_run(&statement, store, &reply, error), error, "cannot create the keyspace %s",
           keyspace);
    return STATUS_OK;
}

Status cassandra_provide_keyspace(Store *store, const char *keyspace, const char *keyspace_options,
                                  Error *error)
{
    ScopedArena arena = {0};
    const char *replication;
    const char *control_replication;

    TRY(read_replication(store, keyspace, &arena, &replication, error));
    if (replication == NULL && keyspace_options != NULL) {
        TRY(create_keyspace(store, keyspace, keyspace_options, &arena, error));
        TRY(read_replication(store, keyspace, &arena, &replication, error));
    }
    if (replication == NULL) {
        return FAIL(error,
                    "there is no keyspace %s: create it, or give --replication N to have "
                    "it made with N replicas in each data centre",
                    keyspace);
    }

    TRY(read_replication(store, store->control_keyspace, &arena, &control_replication, error));
    if (control_replication == NULL) {
        /* Before 2025.4, ScyllaDB has no lightweight transactions on tablets. */
        if (driver_is_to_scylla(cassandra_of(store)->driver)) {
            replication = arena_printf(&arena, "%s AND tablets = {'enabled': false}", replication);
        }
        TRY(create_keyspace(store, store->control_keyspace, replication, &arena, error));
    }

    Schema control = cassandra_control_schema(store, &arena);
    return cassandra_create(store, &control, error);
}

Status cassandra_has(Store *store, const Schema *relation, bool *exists, Error *error)
{
    ScopedArena arena = {0};
    Statement statement =
        statement_about(&arena, "SELECT table_name FROM system_schema.tables", relation);
    Reply reply;
    Status status = statement_run(&statement, store, &reply, error);

    *exists = status == STATUS_OK && reply.row_count > 0;
    return status;
}

Status cassandra_look_up_type(void *store, const char *keyspace, const char *name, Arena *arena,
                              const char **statement, Error *error)
{
    Statement select =
        statement_begin(arena, "SELECT field_names, field_types FROM system_schema.types");
    Buffer text = {0};
    Reply reply;

    statement_bind(&select, " WHERE keyspace_name = ?", bytes_of_string(keyspace));
    statement_bind(&select, " AND type_name = ?", bytes_of_string(name));
    TRY(statement_run(&select, store, &reply, error));
    TRY(reply_check_width(&reply, 2, error));
    *statement = NULL;
    if (reply.row_count == 0) {
        return STATUS_OK;
    }

    Members names = text_members(TYPE_LIST, reply.cells[0], arena);
    Members types = text_members(TYPE_LIST, reply.cells[1], arena);

    buffer_add_string(&text, "CREATE TYPE ");
    name_render(keyspace, name, &text);
    while (members_next(&names) && members_next(&types)) {
        buffer_add_string(&text, names.taken == 1 ? " (" : ", ");
        buffer_add_quoted(&text, names.cell, '"');
        buffer_printf(&text, " %.*s", BYTES_ARGS(types.cell));
    }
    buffer_add_byte(&text, ')');
    *statement = buffer_finish_string(&text, arena);
    return STATUS_OK;
}

static Status create_missing_types(Store *store, const Schema *relation, Arena *arena, Error *error)
{
    for (size_t i = 0; i < relation->user_type_count; i++) {
        const Type *type = &relation->user_types[i];
        const char *existing;
        Reply reply;

        TRY(cassandra_look_up_type(store, relation->keyspace, type->name, arena, &existing, error));
        if (existing == NULL) {
            Statement statement = statement_begin(arena, "");

            schema_render_user_type(relation->keyspace, type, &statement.text);
            TRY(statement_run(&statement, store, &reply, error));
        }
    }
    return STATUS_OK;
}

Status cassandra_create(Store *store, const Schema *relation, Error *error)
{
    ScopedArena arena = {0};
    Reply reply;
    bool exists;

    /* IF NOT EXISTS alone would need the right to create, even where there is nothing to do. */
    TRY(cassandra_has(store, relation, &exists, error));
    if (exists) {
        return STATUS_OK;
    }
    TRY(create_missing_types(store, relation, &arena, error));

    Statement statement = statement_begin(&arena, "");
    Schema made = *relation;

    /* ScyllaDB's default mode is `repair`, which a table that was described also has. */
    if (schema_drops_tombstones_early(relation) ||
        (driver_is_to_scylla(cassandra_of(store)->driver) &&
         schema_option(relation, "tombstone_gc") == NULL)) {
        made = schema_keeping_tombstones(relation, &arena);
    }
    if (made.marker != NULL) {
        made.columns = memcpy(ARENA_ARRAY(&arena, Column, made.column_count + 1), made.columns,
                              made.column_count * sizeof(Column));
        made.columns[made.column_count] =
            (Column){made.marker, type_native(TYPE_BOOLEAN), made.column_count};
        made.column_count++;
    }
    schema_render_table(&made, &statement.text);
    return statement_run(&statement, store, &reply, error);
}

Status cassandra_drop(Store *store, const Schema *relation, Error *error)
{
    if (relation->handed_over) {
        return STATUS_OK;
    }

    ScopedArena arena = {0};
    Statement statement = statement_begin(&arena, "DROP TABLE IF EXISTS ");

    statement_add_table(&statement, relation);
    return statement_run(&statement, store, &(Reply){0}, error);
}
