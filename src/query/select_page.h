/* Runs a SELECT for one page, as full as the plain table's would be. */
#ifndef PAIL_QUERY_SELECT_PAGE_H
#define PAIL_QUERY_SELECT_PAGE_H

#include "query/evaluate.h"
#include "query/paging_state.h"
#include "query/select.h"

enum { LARGEST_PAGE = 32 * MIB, LARGEST_UNPAGED_RESULT = 128 * MIB };

typedef struct Fetch {
    Consistency consistency;
    size_t page_size; /* 0 for all rows */
    PagingState start;
    const bool *is_abandoned; /* nobody waits for the answer any more */
    Arena *scratch;           /* is rewound for each read */

    Buffer *rows; /* gets them as they travel */
    size_t row_count;
    Cell paging_state; /* null on the last page */
} Fetch;

/* A start outside what the statement reaches is the protocol's error. May yield. */
Status fetch_page(const Select *select, const Evaluator *evaluator, Fetch *fetch, Error *error);

#endif
