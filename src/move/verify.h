/* Compares a page of a move's two sides, on every replica, and mends what it may. */
#ifndef PAIL_MOVE_VERIFY_H
#define PAIL_MOVE_VERIFY_H

#include "move/leg.h"

typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_COPY, /* what the target lacks */
    REMEDY_FULL, /* and what it has too much is deleted */
} Remedy;

typedef struct Scrutiny {
    Remedy remedy;
    bool only_behind; /* what the target has beyond the source does not count */
    bool is_switched; /* without this, nothing is deleted once reads have switched */
} Scrutiny;

/* The leg's findings have the rows that still differ. Not inside a request. May yield. */
Status verify_leg(Leg *leg, Scrutiny scrutiny, Error *error);

/* The same for all of a range of a tenant's keys. It adds to the findings. */
Status verify_range(Table *table, const Cell *tenant, int64_t generation, KeyRange range,
                    Scrutiny scrutiny, Findings *findings, Error *error);

#endif
