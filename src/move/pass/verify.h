/* Compares a page of a move's two sides, on every replica, and mends what it may. */
#ifndef PAIL_MOVE_PASS_VERIFY_H
#define PAIL_MOVE_PASS_VERIFY_H

#include "move/pass/move_page.h"

typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_COPY, /* what the destination lacks */
    REMEDY_FULL, /* and what it has too much is deleted */
} Remedy;

typedef struct VerifyMode {
    Remedy remedy;
    bool only_behind; /* what the destination has beyond the source does not count */
    bool is_switched; /* without this, nothing is deleted once reads have switched */
} VerifyMode;

/* The page's findings have the rows that still differ. Not inside a request. May yield. */
Status verify_move_page(MovePage *move_page, VerifyMode mode, Error *error);

/* The same for all of a range of a tenant's keys. It adds to the findings. */
Status verify_range(Table *table, const Cell *tenant, int64_t generation, KeyRange range,
                    VerifyMode mode, Findings *findings, Error *error);

#endif
