/*
 * Compares a move's source and destination a page at a time, on every replica, and mends the
 * differences that its mode allows.
 */
#ifndef PAIL_MOVE_PASS_VERIFY_H
#define PAIL_MOVE_PASS_VERIFY_H

#include "move/pass/move_page.h"

typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_COPY, /* copies what the destination lacks */
    REMEDY_FULL, /* also deletes what only the destination has */
} Remedy;

typedef struct VerifyMode {
    Remedy remedy;
    bool only_behind; /* ignores what the destination has beyond the source */
    bool is_switched; /* without this, nothing is deleted once reads have switched */
} VerifyMode;

/* The page's findings count the rows that still differ. Not inside a request. May yield. */
Status verify_move_page(MovePage *page, VerifyMode mode, Error *error);

/* Verifies a whole range of a tenant's keys, and adds to the findings. */
Status verify_range(Table *table, const Cell *tenant, int64_t generation, KeyRange range,
                    VerifyMode mode, Findings *findings, Error *error);

#endif
