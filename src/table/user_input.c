#include "table/user_input.h"

#include "cql/parser/lexer.h"
#include "cql/text/value_parse.h"
#include "table/row_limits.h"

#include <fnmatch.h>

static const char *complete_date(const char *text, Arena *arena)
{
    if (fnmatch("[0-9][0-9][0-9][0-9]", text, 0) == 0) {
        return arena_printf(arena, "%s-01-01", text);
    }
    if (fnmatch("[0-9][0-9][0-9][0-9]-[0-9][0-9]", text, 0) == 0) {
        return arena_printf(arena, "%s-01", text);
    }
    return text;
}

Status typed_moment(const char *text, const TimeSyntax *syntax, Arena *arena, Moment *moment,
                    Error *error)
{
    if (strcasecmp(text, "now") == 0) {
        *moment = (Moment)clock_wall_micros() * 1000;
        return STATUS_OK;
    }

    const char *whole = syntax->format == NULL ? complete_date(text, arena) : text;
    Status status = moment_parse(bytes_of_string(whole), syntax, moment, error);

    if (status != STATUS_OK && whole != text) {
        error_add_context(error, "the start of '%s'", text);
    }
    return status_as_misuse(status);
}

/* Takes the literal, unless that is NULL. */
static Status parse_value(const Column *column, const char *text, const Literal *literal,
                          ValueParser parser, Cell *cell, Error *error)
{
    Status status = literal != NULL
                        ? value_from_literal(&parser, column->type, literal, cell, error)
                        : value_parse(&parser, column->type, bytes_of_string(text), cell, error);

    value_parser_destroy(&parser);
    if (status == STATUS_OK && !cell_has_value(*cell)) {
        status = FAIL(error, "a value is needed");
    }
    TRY_IN(status_as_misuse(status), error, "%s", column->name);
    return STATUS_OK;
}

Status typed_tenant(const Schema *schema, const char *const *texts, size_t count,
                    const TimeSyntax *syntax, Arena *arena, const Cell **tenant, Error *error)
{
    Cell *cells = ARENA_ARRAY(arena, Cell, schema->partition_count);
    Literal array = {0};

    if (count != schema->partition_count &&
        (count != 1 ||
         literal_parse(bytes_of_string(texts[0]), LITERAL_JSON, arena, &array, error) !=
             STATUS_OK ||
         array.kind != LITERAL_SEQUENCE || array.item_count != schema->partition_count)) {
        return MISUSE(error, "give one tenant value for each of the key's %zu columns, from %s on",
                      schema->partition_count, schema->columns[0].name);
    }
    for (size_t i = 0; i < schema->partition_count; i++) {
        bool is_array = array.item_count > 0;

        TRY(parse_value(&schema->columns[i], texts[is_array ? 0 : i],
                        is_array ? &array.items[i] : NULL, (ValueParser){arena, *syntax}, &cells[i],
                        error));
    }
    *tenant = cells;
    return status_as_misuse(limits_check_tenant(schema, cells, error));
}

Status typed_reference(const Table *table, const char *text, const TimeSyntax *syntax, Arena *arena,
                       Cell *reference, Error *error)
{
    TRY(table_check_references(table, error));
    return parse_value(schema_column(table->schema, table->definition.reference), text, NULL,
                       (ValueParser){arena, *syntax}, reference, error);
}

Status typed_table_name(const char *typed, Arena *arena, const char **keyspace, const char **name,
                        Error *error)
{
    Lexer lexer = lexer_of(bytes_of_string(typed));

    if (lexer_qualified_name(&lexer, arena, keyspace, name, error) != STATUS_OK ||
        lexer.token.kind != TOKEN_END || strstr(typed, "--") != NULL) {
        return MISUSE(error,
                      "'%s' is not a table's name, which is a letter and then letters, "
                      "digits and underscores",
                      typed);
    }
    return STATUS_OK;
}
