/*
 * How fast one process works on a move. It keeps to its part of the move's rate, and it holds back
 * when the database slows down or times out: the replicas that a move reads are often the ones in
 * trouble. In a server that is busy with applications it gives way to them. No I/O and no clock.
 */
#ifndef PAIL_MOVE_PASS_THROTTLE_H
#define PAIL_MOVE_PASS_THROTTLE_H

#include "runtime/clock.h"

#include <stddef.h>

/* Starts zeroed, but for the setbacks so far. */
typedef struct Throttle {
    double rate; /* in rows a second; 0 for any */
    uint64_t setbacks;
    double free_at;   /* when the rows so far will have been paid for */
    double latency;   /* of late, in milliseconds a row */
    double usual;     /* the latency of good times */
    double restraint; /* how long to rest, as a multiple of the time worked */
    double courtesy;  /* the least restraint; 0 unless the process is busy */
    Millis looked_at;
    uint64_t served; /* requests, by then */
} Throttle;

/* Takes in how many requests the process has served so far. A rate that was given overrules it. */
void throttle_heed_traffic(Throttle *throttle, Millis now, uint64_t served, size_t jobs);

/* Small enough for a page to be a fraction of a second's rows. */
size_t throttle_page_size(const Throttle *throttle, size_t largest);

/* Takes in a page that was worked on from `began` to `now`, and gives how long to rest. */
Millis throttle_rest(Throttle *throttle, Millis began, Millis now, uint64_t rows,
                     uint64_t setbacks);

#endif
