#include "cql/parser/ddl_type.h"

#include "cql/types/schema.h"

enum { MAX_DIMENSION = 65535, MAX_USER_TYPES = 1000 };

static Status parse_type(TypeScope *scope, Lexer *lexer, int depth, Type *type, Error *error);

Status ddl_skip_if_not_exists(Lexer *lexer, Error *error)
{
    if (!lexer_accept(lexer, "if")) {
        return STATUS_OK;
    }
    TRY(lexer_expect(lexer, "NOT", error));
    return lexer_expect(lexer, "EXISTS", error);
}

static Status parse_member(TypeScope *scope, Lexer *lexer, int depth, const char *name,
                           Type *container, Error *error)
{
    Type *type = ARENA_NEW(scope->arena, Type);
    TypeMember member = {type, name};

    TRY(parse_type(scope, lexer, depth + 1, type, error));
    if (type->kind == TYPE_COUNTER) {
        return FAIL(error, "a counter cannot be inside another type");
    }
    if (type->depth >= TYPE_MAX_DEPTH || container->member_count == SCHEMA_MAX_COLUMNS) {
        return FAIL(error, "a type may nest %d deep and have %d members", TYPE_MAX_DEPTH,
                    SCHEMA_MAX_COLUMNS);
    }
    container->depth = MAX_OF(container->depth, type->depth + 1);
    container->holds_duration |= type->holds_duration;
    ARENA_PUSH(scope->arena, container->members, container->member_count, member);
    return STATUS_OK;
}

static Status parse_dimension(TypeScope *scope, Lexer *lexer, Type *vector, Error *error)
{
    char *end;

    TRY(lexer_expect(lexer, ",", error));
    vector->dimension = strtoul(arena_string(scope->arena, lexer->token.text), &end, 10);
    if (*end != '\0' || vector->dimension == 0 || vector->dimension > MAX_DIMENSION) {
        return LEXER_UNEXPECTED(lexer, "a dimension from 1 to 65535", error);
    }
    lexer_advance(lexer);
    return STATUS_OK;
}

static Status parse_parameters(TypeScope *scope, Lexer *lexer, int depth, Type *type, Error *error)
{
    TRY(lexer_expect(lexer, "<", error));
    TRY(parse_member(scope, lexer, depth, NULL, type, error));
    if (type->kind == TYPE_MAP) {
        TRY(lexer_expect(lexer, ",", error));
        TRY(parse_member(scope, lexer, depth, NULL, type, error));
    }
    while (type->kind == TYPE_TUPLE && lexer_accept(lexer, ",")) {
        TRY(parse_member(scope, lexer, depth, NULL, type, error));
    }
    if (type->kind == TYPE_VECTOR) {
        TRY(parse_dimension(scope, lexer, type, error));
    }
    return lexer_expect(lexer, ">", error);
}

static Status parse_definition(TypeScope *scope, Lexer *lexer, int depth, Type *type, Error *error)
{
    *type = (Type){.kind = TYPE_USER};
    TRY(ddl_skip_if_not_exists(lexer, error));
    TRY(lexer_qualified_name(lexer, scope->arena, &scope->keyspace, &type->name, error));
    TRY(lexer_expect(lexer, "(", error));
    do {
        const char *field;

        if (type->member_count > 0 && lexer_accept(lexer, ")")) {
            return STATUS_OK;
        }
        TRY(lexer_name(lexer, scope->arena, &field, error));
        TRY(parse_member(scope, lexer, depth, field, type, error));
    } while (lexer_accept(lexer, ","));
    return lexer_expect(lexer, ")", error);
}

static Status remember(TypeScope *scope, Type type, Error *error)
{
    if (scope->count == MAX_USER_TYPES) {
        return FAIL(error, "there are more than %d user types", MAX_USER_TYPES);
    }
    ARENA_PUSH(scope->arena, scope->types, scope->count, type);
    return STATUS_OK;
}

/* Looks in the scope and then in the database. `type` is left without a name if it is unknown. */
static Status find_user_type(TypeScope *scope, const char *name, int depth, Type *type,
                             Error *error)
{
    const char *statement = NULL;

    *type = (Type){0};
    for (size_t i = 0; i < scope->count; i++) {
        if (strcmp(scope->types[i].name, name) == 0) {
            *type = scope->types[i];
            return STATUS_OK;
        }
    }
    if (scope->lookup != NULL && scope->keyspace != NULL) {
        TRY(scope->lookup(scope->lookup_context, scope->keyspace, name, scope->arena, &statement,
                          error));
    }
    if (statement == NULL) {
        return STATUS_OK;
    }

    Lexer lexer = lexer_of(bytes_of_string(statement));
    TRY(lexer_expect(&lexer, "CREATE", error));
    TRY(lexer_expect(&lexer, "TYPE", error));
    TRY(parse_definition(scope, &lexer, depth, type, error));
    return remember(scope, *type, error);
}

static Status parse_user_type_name(TypeScope *scope, Lexer *lexer, int depth, Type *type,
                                   Error *error)
{
    const char *keyspace = NULL;
    const char *name;

    if (lexer->token.kind == TOKEN_STRING) {
        return FAIL(error, "a custom type's order and encoding are unknown to pail: use blob");
    }
    TRY(lexer_qualified_name(lexer, scope->arena, &keyspace, &name, error));
    TRY(find_user_type(scope, name, depth, type, error));
    if (type->name == NULL) {
        return FAIL(error, "unknown type %s: put its CREATE TYPE before the table", name);
    }
    return STATUS_OK;
}

static Status parse_type(TypeScope *scope, Lexer *lexer, int depth, Type *type, Error *error)
{
    TypeKind kind;

    /* Twice the limit, since each level may be wrapped in frozen<>. */
    if (depth > 2 * TYPE_MAX_DEPTH) {
        return FAIL(error, "a type may nest %d deep", TYPE_MAX_DEPTH);
    }
    if (lexer_accept(lexer, "frozen")) {
        TRY(lexer_expect(lexer, "<", error));
        TRY(parse_type(scope, lexer, depth + 1, type, error));
        if (!type_has_members(type)) {
            return FAIL(error, "%s cannot be frozen", type_kind_name(type->kind));
        }
        type->frozen = true;
        return lexer_expect(lexer, ">", error);
    }
    if (!type_kind_named(lexer->token.text, &kind)) {
        return parse_user_type_name(scope, lexer, depth, type, error);
    }
    lexer_advance(lexer);
    *type = *type_native(kind);
    return type_has_members(type) ? parse_parameters(scope, lexer, depth, type, error) : STATUS_OK;
}

Status ddl_parse_type(TypeScope *scope, Lexer *lexer, const Type **type, Error *error)
{
    Type *parsed = ARENA_NEW(scope->arena, Type);

    *type = parsed;
    return parse_type(scope, lexer, 0, parsed, error);
}

/* Whether the members have one encoding. Inside another type, freezing makes no difference. */
static bool same_members(const Type *left, const Type *right)
{
    if (left->member_count != right->member_count || left->dimension != right->dimension) {
        return false;
    }
    for (size_t i = 0; i < left->member_count; i++) {
        const Type *ours = left->members[i].type;
        const Type *theirs = right->members[i].type;

        if (left->kind == TYPE_USER && strcmp(left->members[i].name, right->members[i].name) != 0) {
            return false;
        }
        if (ours->kind != theirs->kind) {
            return false;
        }
        if (ours->kind == TYPE_USER ? strcmp(ours->name, theirs->name) != 0
                                    : !same_members(ours, theirs)) {
            return false;
        }
    }
    return true;
}

Status ddl_parse_user_type(TypeScope *scope, Lexer *lexer, Error *error)
{
    Type declared;
    Type existing;

    TRY(parse_definition(scope, lexer, 0, &declared, error));
    TRY(find_user_type(scope, declared.name, 0, &existing, error));
    if (existing.name == NULL) {
        return remember(scope, declared, error);
    }
    if (!same_members(&declared, &existing)) {
        return FAIL(error, "the type %s already exists, with other fields", declared.name);
    }
    return STATUS_OK;
}
