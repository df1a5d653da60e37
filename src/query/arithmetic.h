/*
 * Rewrites arithmetic in a write, such as `1 + ?`, so that the database can evaluate it in a
 * SELECT. A write does arithmetic in the column's type, but a SELECT knows that type only if each
 * operand is cast to it.
 */
#ifndef PAIL_QUERY_ARITHMETIC_H
#define PAIL_QUERY_ARITHMETIC_H

#include "cql/parser/term.h"
#include "cql/types/type.h"

/* The type in which to work the term out for a column of this type. */
const Type *arithmetic_type(const Term *term, const Type *type);

/* Of a time and a duration, only the first gets the type. The text lives in the arena. */
Phrase arithmetic_with_types(Phrase phrase, const Type *type, Arena *arena);

#endif
