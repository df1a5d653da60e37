/*
 * Turns a statement's terms into values. That is done once, so that both sides of a move get the
 * same now(). pail asks the database about any term that it is not sure of. A wrong term gives
 * STATUS_MISUSE, or the database's own error. Every call may yield.
 */
#ifndef PAIL_QUERY_EVALUATE_H
#define PAIL_QUERY_EVALUATE_H

#include "query/evaluator.h"

Status evaluate_term(const Evaluator *evaluator, const Term *term, const Type *type, Cell *cell,
                     Error *error);

/* What follows IN: values in brackets, or one marker for a list of them. */
Status evaluate_list(const Evaluator *evaluator, const Term *term, const Type *type, Cell **cells,
                     size_t *count, Error *error);

/* NO_LIMIT for a term that is NULL or unset. */
Status evaluate_limit(const Evaluator *evaluator, const Term *term, uint64_t *limit, Error *error);

/* A USING TIMESTAMP. One that is NULL or unset leaves the timestamp as it is. */
Status evaluate_timestamp(const Evaluator *evaluator, const Term *term, int64_t *timestamp,
                          Error *error);
Status evaluate_ttl(const Evaluator *evaluator, const Term *term, int32_t *ttl, Error *error);

/* Refuses a cell that cannot be the column's value in a key, and gives it as it will be stored. */
Status evaluate_as_key(const Evaluator *evaluator, const Column *column, Cell *cell, Error *error);

#endif
