/*
 * Works out which tenants and which key ranges a WHERE clause selects, once its values are bound.
 */
#ifndef PAIL_QUERY_KEY_SELECTION_H
#define PAIL_QUERY_KEY_SELECTION_H

#include "query/evaluate.h"
#include "query/ranges.h"
#include "query/where.h"

/* Of the values in a statement's IN lists. */
enum { MOST_COMBINATIONS = 65535 };

typedef struct Keys {
    Row *items;
    size_t count;
} Keys;

typedef struct KeyFilter KeyFilter;

typedef struct KeySelection {
    const Where *where;
    Keys tenants; /* if they are named: each once, in the order of their values */
    int64_t first_token;
    int64_t last_token;
    Keys prefixes;
    Ranges ranges; /* normalized */
    KeyFilter *key_filters;
    size_t key_filter_count;
    Clause filter;
    Cell reference; /* null unless this is a search */
} KeySelection;

/* The result lives in the evaluator's arena. May yield. */
Status key_selection_resolve(const Where *where, const Evaluator *evaluator,
                             KeySelection *selection, Error *error);

/* These apply the token bounds and the filters on key columns. */
bool key_selection_admits_tenant(const KeySelection *selection, const Cell *tenant);
bool key_selection_admits_row(const KeySelection *selection, Row row);

#endif
