/*
 * The steps that evaluate.h and json_value.h share, and the state that they work with. Every call
 * may yield.
 */
#ifndef PAIL_QUERY_EVALUATOR_H
#define PAIL_QUERY_EVALUATOR_H

#include "cql/parser/term.h"
#include "store/store.h"

typedef struct Evaluator {
    Store *store;
    Arena *arena;       /* holds the cells */
    const Cell *values; /* one for each marker */
} Evaluator;

/* The content of a string constant. */
Status evaluate_string(const Evaluator *evaluator, Bytes content, const Type *type, Cell *cell,
                       Error *error);

/* A container of these members. A map has two for each entry. */
Status evaluate_join(const Evaluator *evaluator, const Type *type, Cell *members, size_t count,
                     Cell *cell, Error *error);

/* Always fails. */
Status evaluate_refuse_type(Bytes text, const Type *type, Error *error);

/* Has the database work out a term that pail cannot be sure of. */
Status evaluate_in_database(const Evaluator *evaluator, Phrase phrase, const Type *type, Cell *cell,
                            Error *error);

#endif
