/*
 * One server at a time is the autopilot. The seat only saves work: while two think that they have
 * it, some rows are counted twice, and the count before each move puts that right.
 */
#ifndef PAIL_AUTOPILOT_SEAT_H
#define PAIL_AUTOPILOT_SEAT_H

#include "table/node.h"

typedef struct Seat {
    int64_t node; /* 0 if nobody has it */
    bool acts;
    int64_t record_version;
} Seat;

/* Both may yield. This gives an empty seat if its holder is gone. */
Status seat_read_living(Store *store, Seat *seat, Error *error);

/* Takes it from a node that is gone, and from one that only advises if this one acts. */
Status seat_claim(Node *node, bool acts, bool *is_ours, Error *error);

#endif
