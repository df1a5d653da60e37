/*
 * Parses a schema file: one CREATE TABLE, which CREATE KEYSPACE, USE and CREATE TYPE statements may
 * precede.
 */
#ifndef PAIL_CQL_PARSER_DDL_H
#define PAIL_CQL_PARSER_DDL_H

#include "cql/parser/ddl_type.h"
#include "cql/types/schema.h"

enum { DDL_MAX_SIZE = 1 * MIB };

typedef struct Ddl {
    Schema schema;
    bool if_not_exists;
    const char *keyspace_options; /* what follows WITH in the file's CREATE KEYSPACE, or NULL */
} Ddl;

/*
 * `scope` has the arena for the result, the keyspace of unqualified names, and the function that
 * looks up types that the text does not define. May yield in that lookup.
 */
Status ddl_parse(Bytes text, TypeScope scope, Ddl *ddl, Error *error);

#endif
