/* The tenants and rows that a WHERE clause means, with the values that it was given. */
#ifndef PAIL_TRANSLATE_REACH_H
#define PAIL_TRANSLATE_REACH_H

#include "translate/evaluate.h"
#include "translate/ranges.h"
#include "translate/where.h"

/* Of the values in a statement's IN lists. */
enum { MOST_COMBINATIONS = 65535 };

typedef struct Keys {
    Row *items;
    size_t count;
} Keys;

typedef struct Sieve Sieve;

typedef struct Reach {
    const Where *where;
    Keys tenants; /* if they are named: each once, in the order of their values */
    int64_t first_token;
    int64_t last_token;
    Keys prefixes;
    Ranges ranges; /* tidy */
    Sieve *sieves;
    size_t sieve_count;
    Clause filter;
    Cell reference; /* null unless this is a search */
} Reach;

/* The result lives in the evaluator's arena. May yield. */
Status reach_resolve(const Where *where, const Evaluator *evaluator, Reach *reach, Error *error);

/* These test the token bounds and the sieves. */
bool reach_admits_tenant(const Reach *reach, const Cell *tenant);
bool reach_admits_row(const Reach *reach, Row row);

#endif
