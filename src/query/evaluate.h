/*
 * Turns a statement's terms into cells, once, so that both sides of a move get the same now(). What
 * is not certain is left to the database. A wrong term is STATUS_MISUSE, or the database's own
 * error. Every call may yield.
 */
#ifndef PAIL_QUERY_EVALUATE_H
#define PAIL_QUERY_EVALUATE_H

#include "cql/parser/term.h"
#include "store/store.h"

typedef struct Evaluator {
    Store *store;
    Arena *arena;       /* holds the cells */
    const Cell *values; /* one for each marker */
} Evaluator;

Status evaluate_term(const Evaluator *evaluator, const Term *term, const Type *type, Cell *cell,
                     Error *error);

/* The content of a string constant. */
Status evaluate_string(const Evaluator *evaluator, Bytes content, const Type *type, Cell *cell,
                       Error *error);

/* A container of these members. A map has two for each entry. */
Status evaluate_join(const Evaluator *evaluator, const Type *type, Cell *members, size_t count,
                     Cell *cell, Error *error);

/* Always fails. */
Status evaluate_refuse_type(Bytes text, const Type *type, Error *error);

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
