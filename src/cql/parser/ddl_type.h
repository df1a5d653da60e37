/* Parses CQL types and CREATE TYPE statements, and resolves the names of user types. */
#ifndef PAIL_CQL_PARSER_DDL_TYPE_H
#define PAIL_CQL_PARSER_DDL_TYPE_H

#include "cql/parser/lexer.h"
#include "cql/types/type.h"

/* Gives the CREATE TYPE of a type that a database already has, or NULL if none. May yield. */
typedef Status TypeLookup(void *context, const char *keyspace, const char *name, Arena *arena,
                          const char **statement, Error *error);

/* The user types that are known so far, and where to ask for others. */
typedef struct TypeScope {
    Arena *arena;
    const char *keyspace;
    Type *types;
    size_t count;
    TypeLookup *lookup; /* may be NULL */
    void *lookup_context;
} TypeScope;

Status ddl_parse_type(TypeScope *scope, Lexer *lexer, const Type **type, Error *error);

/* Parses what follows CREATE TYPE, and adds the type to the scope. */
Status ddl_parse_user_type(TypeScope *scope, Lexer *lexer, Error *error);

Status ddl_skip_if_not_exists(Lexer *lexer, Error *error);

#endif
