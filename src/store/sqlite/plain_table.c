#include "store/sqlite/plain_table.h"

#include "cql/text/value_format.h"
#include "cql/types/sort_key.h"
#include "store/sqlite/row_format.h"

/* Whatever SQLite has no exact type for is the text that an export prints. */
static const char *sql_type(const Type *type)
{
    if (type->kind == TYPE_BOOLEAN || (type_is_integer(type) && type->kind != TYPE_VARINT)) {
        return "INTEGER";
    }
    return type->kind == TYPE_BLOB ? "BLOB" : "TEXT";
}

static void return_value(sqlite3_context *context, const Type *type, Cell cell)
{
    ScopedBuffer text = {0};

    if (!cell_has_value(cell)) {
        sqlite3_result_null(context);
    } else if (type->kind == TYPE_BLOB) {
        sqlite3_result_blob64(context, cell.data, cell.size, SQLITE_TRANSIENT);
    } else if (strcmp(sql_type(type), "INTEGER") == 0 && cell.size > 0) {
        sqlite3_result_int64(context, cell_integer(cell));
    } else {
        value_format(type, cell, &text);
        sqlite3_result_text64(context, (const char *)buffer_bytes(&text).data, text.size,
                              SQLITE_TRANSIENT, SQLITE_UTF8);
    }
}

/* plain_cell(key, record, column) */
static void cell_function(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    const Database *database = sqlite3_user_data(context);
    const Schema *relation = database->changing;
    size_t column = (size_t)sqlite3_value_int64(arguments[2]);
    bool in_tenant = column < relation->partition_count;
    Reader reader = reader_of(database_argument(arguments[in_tenant ? 0 : 1]));
    Cell *row = memory_new(schema_row_size(relation), sizeof *row);
    ScopedBuffer part = {0};
    bool alive;

    (void)count;
    for (size_t i = 0; in_tenant && i <= column; i++) {
        part.size = 0;
        sort_key_read_bytes(&reader, &part);
    }
    if (!in_tenant) {
        record_decode(reader.rest, relation->clustering_count, 0, row, NULL,
                      schema_row_size(relation), &alive);
    }
    return_value(context, relation->columns[column].type,
                 in_tenant ? buffer_bytes(&part) : row[column - relation->partition_count]);
    free(row);
}

void plain_register_functions(Database *database)
{
    sqlite3_create_function(database->handle, "plain_cell", 3, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            database, cell_function, NULL, NULL);
}

static void add_names(const Schema *relation, size_t count, Buffer *sql)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_string(sql, i == 0 ? "(" : ", ");
        name_render(NULL, relation->columns[i].name, sql);
    }
    buffer_add_byte(sql, ')');
}

static void add_cells(const char *row, size_t count, Buffer *sql)
{
    for (size_t i = 0; i < count; i++) {
        buffer_printf(sql, "%splain_cell(%s.key, %s.record, %zu)", i == 0 ? "(" : ", ", row, row,
                      i);
    }
    buffer_add_byte(sql, ')');
}

static Status execute_and_destroy(Database *database, Buffer *sql, Error *error)
{
    buffer_add_byte(sql, '\0');
    Status status = database_execute(database, (const char *)sql->data, error);

    buffer_destroy(sql);
    return status;
}

/* The table may have been there before, and be the user's. */
static Status check_empty(Database *database, const Schema *relation, Error *error)
{
    static const char sql[] = "SELECT 1 FROM \"%w\" LIMIT 1";
    sqlite3_stmt *statement;
    bool has_rows;

    TRY(database_prepare(database, sql, relation->name, &statement, error));
    TRY(database_has_row(database, statement, &has_rows, error));
    return has_rows ? FAIL(error, "%s is not empty", relation->name) : STATUS_OK;
}

/* The table is created again with pail's types, which must not lose any column of the user's. */
static Status check_columns(Database *database, const Schema *relation, Error *error)
{
    sqlite3_stmt *statement;
    bool is_same;

    TRY(database_prepare(database, "SELECT * FROM \"%w\"", relation->name, &statement, error));
    is_same = (size_t)sqlite3_column_count(statement) == relation->column_count;
    for (int i = 0; is_same && i < sqlite3_column_count(statement); i++) {
        is_same = schema_column(relation, sqlite3_column_name(statement, i)) != NULL;
    }
    return is_same ? STATUS_OK : FAIL(error, "%s has other columns", relation->name);
}

Status plain_create(Database *database, const Schema *relation, Error *error)
{
    Buffer sql = {0};
    bool exists;

    TRY(sqlite_has(&database->store, relation, &exists, error));
    if (exists) {
        TRY(check_empty(database, relation, error));
        TRY(check_columns(database, relation, error));
    }
    buffer_printf(&sql, "DROP TABLE IF EXISTS \"%s\"; CREATE TABLE ", relation->name);
    name_render(NULL, relation->name, &sql);
    for (size_t position = 0; position < relation->column_count; position++) {
        const Column *column = schema_column_at_position(relation, position);

        buffer_add_string(&sql, position == 0 ? " (" : "");
        name_render(NULL, column->name, &sql);
        buffer_printf(&sql, " %s, ", sql_type(column->type));
    }
    buffer_add_string(&sql, "PRIMARY KEY ");
    add_names(relation, schema_key_size(relation), &sql);
    buffer_add_string(&sql, ") WITHOUT ROWID");
    return execute_and_destroy(database, &sql, error);
}

/* The names of tables hold only letters, digits and underscores. */
static void add_trigger(const Schema *relation, const char *records, const char *event, Buffer *sql)
{
    buffer_printf(sql, "CREATE TEMP TRIGGER IF NOT EXISTS \"%s_%s\" AFTER %s ON main.\"%s\" BEGIN ",
                  records, event, event, records);
    if (strcmp(event, "INSERT") != 0) {
        buffer_printf(sql, "DELETE FROM \"%s\" WHERE ", relation->name);
        add_names(relation, schema_key_size(relation), sql);
        buffer_add_string(sql, " = ");
        add_cells("old", schema_key_size(relation), sql);
        buffer_add_string(sql, "; ");
    }
    if (strcmp(event, "DELETE") != 0) {
        buffer_printf(sql, "INSERT OR REPLACE INTO \"%s\" ", relation->name);
        add_names(relation, relation->column_count, sql);
        buffer_add_string(sql, " VALUES ");
        add_cells("new", relation->column_count, sql);
        buffer_add_string(sql, "; ");
    }
    buffer_add_string(sql, "END;");
}

Status plain_follow(Database *database, const Schema *relation, const char *records, Error *error)
{
    Buffer sql = {0};

    if (!relation->handed_over) {
        return STATUS_OK;
    }
    database->changing = relation;
    add_trigger(relation, records, "INSERT", &sql);
    add_trigger(relation, records, "UPDATE", &sql);
    add_trigger(relation, records, "DELETE", &sql);
    return execute_and_destroy(database, &sql, error);
}
