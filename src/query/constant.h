/*
 * Parses the CQL constants that have only one possible meaning, which saves a request. The database
 * must read the rest: a time without a zone, for one, is in the zone of its nodes.
 */
#ifndef PAIL_QUERY_CONSTANT_H
#define PAIL_QUERY_CONSTANT_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

/* `text` is a string's content, or another constant as written. False leaves it to the database. */
bool constant_parse(const Type *type, bool is_string, Bytes text, Arena *arena, Cell *cell);

/* Parses the constant as an import would. This is for SQLite, where there is no database to ask. */
Status constant_parse_leniently(const Type *type, Bytes text, Arena *arena, Cell *cell,
                                Error *error);

#endif
