/*
 * In a write, arithmetic is done in the column's type. pail asks the database for its result with a
 * SELECT, where the operands must say so themselves.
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
