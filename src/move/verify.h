/* Compares a page of a move's two sides, on every replica, and mends what it may. */
#ifndef PAIL_MOVE_VERIFY_H
#define PAIL_MOVE_VERIFY_H

#include "move/leg.h"

typedef enum Remedy {
    REMEDY_NONE,
    REMEDY_COPY, /* what the target lacks */
    REMEDY_FULL, /* and what it has too much is deleted; only before the switch */
} Remedy;

typedef struct Scrutiny {
    Remedy remedy;
    bool only_behind; /* what the target has beyond the source does not count */
} Scrutiny;

/* The leg's findings have the rows that still differ. Not inside a request. May yield. */
Status verify_leg(Leg *leg, Scrutiny scrutiny, Error *error);

#endif
