#include "cql/parser/ddl.h"

#include "runtime/utf8.h"

#include <ctype.h>

typedef struct Parser {
    Lexer lexer;
    TypeScope scope;
    Arena *arena;
    Ddl *ddl;
    Schema declared;  /* the columns in the order of declaration */
    const char **key; /* the names in the primary key */
    size_t key_count;
    size_t partition_count;
    const char *created_keyspace;
    Error *error;
} Parser;

static Status expect(Parser *parser, const char *text)
{
    return lexer_expect(&parser->lexer, text, parser->error);
}

static Status parse_name(Parser *parser, const char **name)
{
    return lexer_name(&parser->lexer, parser->arena, name, parser->error);
}

static bool is_next(const Parser *parser, const char *text)
{
    return lexer_is_at(&parser->lexer, text);
}

/*
 * Takes tokens up to the statement's end, an unmatched closing bracket, or `stop` outside any
 * brackets. Gives them without comments, so that they can stand inside another statement.
 * Outside quotes CQL is ASCII.
 */
static Status take_tokens(Parser *parser, const char *stop, const char **text)
{
    Lexer *lexer = &parser->lexer;
    Buffer taken = {0};
    int depth = 0;

    while (!lexer_has_ended(lexer) && !is_next(parser, ";") &&
           (depth > 0 || !is_next(parser, stop))) {
        depth += is_next(parser, "{") || is_next(parser, "(");
        depth -= is_next(parser, "}") || is_next(parser, ")");
        if (depth < 0 || is_next(parser, "create") || !isascii(lexer->token.text.data[0])) {
            break;
        }
        buffer_add_string(&taken, taken.size > 0 ? " " : "");
        buffer_add(&taken, lexer->token.text);
        lexer_advance(lexer);
    }

    bool whole = taken.size > 0 && depth <= 0;
    *text = buffer_finish_string(&taken, parser->arena);
    return whole ? STATUS_OK : LEXER_UNEXPECTED(lexer, "a whole value", parser->error);
}

static Status add_key_name(Parser *parser, const char *name)
{
    if (parser->key_count == SCHEMA_MAX_KEY_COLUMNS) {
        return FAIL(parser->error, "a primary key may have %d columns", SCHEMA_MAX_KEY_COLUMNS);
    }
    ARENA_PUSH(parser->arena, parser->key, parser->key_count, name);
    return STATUS_OK;
}

static Status parse_key_name(Parser *parser)
{
    const char *name;

    TRY(parse_name(parser, &name));
    return add_key_name(parser, name);
}

/* After PRIMARY. `column` is the column that it is written beside, if any. */
static Status parse_primary_key(Parser *parser, const char *column)
{
    TRY(expect(parser, "KEY"));
    if (parser->key_count > 0) {
        return FAIL(parser->error, "the table has two primary keys");
    }
    if (column != NULL) {
        parser->partition_count = 1;
        return add_key_name(parser, column);
    }

    TRY(expect(parser, "("));
    bool composite = lexer_accept(&parser->lexer, "(");

    do {
        TRY(parse_key_name(parser));
    } while (composite && lexer_accept(&parser->lexer, ","));
    if (composite) {
        TRY(expect(parser, ")"));
    }
    parser->partition_count = parser->key_count;
    while (lexer_accept(&parser->lexer, ",")) {
        TRY(parse_key_name(parser));
    }
    return expect(parser, ")");
}

static Status parse_column(Parser *parser)
{
    Schema *declared = &parser->declared;
    const char *name;
    const Type *type;

    TRY(parse_name(parser, &name));
    if (schema_column(declared, name) != NULL) {
        return FAIL(parser->error, "the column %s is declared twice", name);
    }
    if (declared->column_count == SCHEMA_MAX_COLUMNS) {
        return FAIL(parser->error, "a table may have %d columns", SCHEMA_MAX_COLUMNS);
    }
    TRY(ddl_parse_type(&parser->scope, &parser->lexer, &type, parser->error));
    schema_add_column(declared, parser->arena, name, type, false);

    Column *column = &declared->columns[declared->column_count - 1];
    column->is_static = lexer_accept(&parser->lexer, "static");
    column->masked = lexer_accept(&parser->lexer, "masked");
    if (column->masked) {
        const char *mask;

        TRY(take_tokens(parser, ",", &mask));
    }
    return lexer_accept(&parser->lexer, "primary") ? parse_primary_key(parser, name) : STATUS_OK;
}

/* Copies the declared columns into the schema, the key's first. */
static Status arrange_columns(Parser *parser)
{
    Schema *schema = &parser->ddl->schema;

    if (parser->key_count == 0) {
        return FAIL(parser->error, "the table has no PRIMARY KEY");
    }
    for (size_t i = 0; i < parser->key_count; i++) {
        const char *name = parser->key[i];
        const Column *column = schema_column(&parser->declared, name);

        if (column == NULL || schema_column(schema, name) != NULL) {
            return FAIL(parser->error, "the primary key names %s, which is %s", name,
                        column == NULL ? "not a column" : "in it already");
        }
        if (!type_can_be_key(column->type)) {
            return FAIL(parser->error,
                        "%s cannot be in the primary key: a key holds no counter, "
                        "duration or non-frozen collection",
                        name);
        }
        ARENA_PUSH(parser->arena, schema->columns, schema->column_count, *column);
    }
    for (size_t i = 0; i < parser->declared.column_count; i++) {
        const Column *column = &parser->declared.columns[i];

        if (schema_column(schema, column->name) == NULL) {
            ARENA_PUSH(parser->arena, schema->columns, schema->column_count, *column);
        }
    }
    schema->partition_count = parser->partition_count;
    schema->clustering_count = parser->key_count - parser->partition_count;
    return STATUS_OK;
}

static Status parse_clustering_order(Parser *parser)
{
    Schema *schema = &parser->ddl->schema;
    size_t index = schema->partition_count;

    TRY(expect(parser, "ORDER"));
    TRY(expect(parser, "BY"));
    TRY(expect(parser, "("));
    do {
        const char *name;

        TRY(parse_name(parser, &name));
        if (index == schema_key_size(schema) || strcmp(schema->columns[index].name, name) != 0) {
            return FAIL(parser->error,
                        "CLUSTERING ORDER BY names %s, which is not the next "
                        "clustering column of the primary key",
                        name);
        }
        schema->columns[index].descending = lexer_accept(&parser->lexer, "desc");
        if (!schema->columns[index].descending) {
            lexer_accept(&parser->lexer, "asc");
        }
        index++;
    } while (lexer_accept(&parser->lexer, ","));
    return expect(parser, ")");
}

static Status parse_option(Parser *parser)
{
    const char *name;
    const char *value;

    if (lexer_accept(&parser->lexer, "clustering")) {
        return parse_clustering_order(parser);
    }
    if (is_next(parser, "compact")) {
        return FAIL(parser->error, "COMPACT STORAGE tables keep no row markers, so their rows "
                                   "cannot be copied exactly: leave the option out");
    }
    if (parser->lexer.token.kind != TOKEN_WORD) {
        return LEXER_UNEXPECTED(&parser->lexer, "a table option", parser->error);
    }
    TRY(parse_name(parser, &name));
    TRY(expect(parser, "="));
    TRY(take_tokens(parser, "and", &value));
    schema_add_option(&parser->ddl->schema, parser->arena, name, value);
    return STATUS_OK;
}

static Status parse_table(Parser *parser)
{
    Schema *schema = &parser->ddl->schema;
    Lexer *lexer = &parser->lexer;

    if (schema->name != NULL) {
        return FAIL(parser->error, "this is a second CREATE TABLE: give each a file of its own");
    }
    parser->ddl->if_not_exists = is_next(parser, "if");
    TRY(ddl_skip_if_not_exists(lexer, parser->error));
    TRY(lexer_qualified_name(lexer, parser->arena, &parser->scope.keyspace, &schema->name,
                             parser->error));
    schema->keyspace = parser->scope.keyspace;

    TRY(expect(parser, "("));
    do {
        if (lexer_accept(lexer, "primary")) {
            TRY(parse_primary_key(parser, NULL));
        } else if (!is_next(parser, ")")) {
            TRY(parse_column(parser));
        }
    } while (lexer_accept(lexer, ","));
    if (!lexer_accept(lexer, ")")) {
        return LEXER_UNEXPECTED(lexer, "a comma or a closing bracket", parser->error);
    }
    TRY(arrange_columns(parser));

    for (bool more = lexer_accept(lexer, "with"); more; more = lexer_accept(lexer, "and")) {
        TRY(parse_option(parser));
    }
    return STATUS_OK;
}

static Status parse_keyspace(Parser *parser)
{
    TRY(ddl_skip_if_not_exists(&parser->lexer, parser->error));
    TRY(parse_name(parser, &parser->created_keyspace));
    TRY(expect(parser, "WITH"));
    return take_tokens(parser, ";", &parser->ddl->keyspace_options);
}

static Status parse_statement(Parser *parser)
{
    Lexer *lexer = &parser->lexer;

    if (lexer_accept(lexer, "use")) {
        return parse_name(parser, &parser->scope.keyspace);
    }
    if (!lexer_accept(lexer, "create")) {
        return LEXER_UNEXPECTED(lexer, "CREATE TABLE, CREATE TYPE or USE", parser->error);
    }
    if (lexer_accept(lexer, "table") || lexer_accept(lexer, "columnfamily")) {
        return parse_table(parser);
    }
    if (lexer_accept(lexer, "type")) {
        return ddl_parse_user_type(&parser->scope, lexer, parser->error);
    }
    if (lexer_accept(lexer, "keyspace")) {
        return parse_keyspace(parser);
    }
    if (is_next(parser, "index") || is_next(parser, "custom") || is_next(parser, "materialized")) {
        return FAIL(parser->error, "an index or view would stay empty, as pail keeps the rows in "
                                   "its own tables: leave it out, and search with --ref-column");
    }
    return LEXER_UNEXPECTED(lexer, "TABLE, TYPE or KEYSPACE", parser->error);
}

static Status parse_statements(Parser *parser)
{
    while (parser->lexer.token.kind != TOKEN_END) {
        if (lexer_accept(&parser->lexer, ";")) {
            continue;
        }
        TRY(parse_statement(parser));
        if (parser->lexer.token.kind != TOKEN_END) {
            TRY(expect(parser, ";"));
        }
    }
    return STATUS_OK;
}

Status ddl_parse(Bytes text, TypeScope scope, Ddl *ddl, Error *error)
{
    Parser parser = {.scope = scope, .arena = scope.arena, .ddl = ddl, .error = error};
    Schema *schema = &ddl->schema;

    *ddl = (Ddl){0};
    if (!utf8_is_valid(text) || memchr(text.data, 0, text.size) != NULL) {
        return FAIL(error, "this is not UTF-8 text");
    }
    parser.lexer = lexer_of(text);
    TRY_IN(parse_statements(&parser), error, "line %zu", lexer_line(&parser.lexer));
    if (schema->name == NULL) {
        return FAIL(error, "there is no CREATE TABLE");
    }
    if (parser.created_keyspace == NULL || schema->keyspace == NULL ||
        strcmp(parser.created_keyspace, schema->keyspace) != 0) {
        ddl->keyspace_options = NULL;
    }
    schema->user_types = parser.scope.types;
    schema->user_type_count = parser.scope.count;
    return STATUS_OK;
}
