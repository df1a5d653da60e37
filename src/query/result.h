/* Builds the rows of a SELECT's answer: as they come, as JSON, sorted, or folded into one. */
#ifndef PAIL_QUERY_RESULT_H
#define PAIL_QUERY_RESULT_H

#include "query/evaluate.h"
#include "query/select.h"

typedef struct Aggregate Aggregate;
typedef struct SortedRow SortedRow;

/* Set the first three, and zero the rest. */
typedef struct Result {
    const Select *select;
    const Evaluator *evaluator;
    Buffer *rows; /* in the protocol's encoding */
    size_t count;

    Cell *cells; /* of one row */
    Aggregate *aggregates;
    SortedRow *sorted;
} Result;

void result_destroy(Result *result);

/* `row` is as the select's projection gives it. */
Status result_add(Result *result, const Cell *tenant, Row row, Error *error);

/* Keeps no more than `limit` rows. May yield. */
Status result_finish(Result *result, uint64_t limit, Error *error);

#endif
