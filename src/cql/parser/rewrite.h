/* Rewrites a parsed statement's text. Results live in the arena. */
#ifndef PAIL_CQL_PARSER_REWRITE_H
#define PAIL_CQL_PARSER_REWRITE_H

#include "cql/parser/dml.h"

/* The statement with its table's full name. */
Bytes dml_qualify(const Dml *dml, Arena *arena);

/* The same with a marker for each value, so that many statements have one shape. */
Bytes dml_shape(const Dml *dml, bool keeps_json, Arena *arena);

#endif
