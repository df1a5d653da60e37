/*
 * Limits how fast one process works on a move. It keeps to its part of the move's rate, and backs
 * off when the database slows down or times out, since the replicas that a move reads are often the
 * ones in trouble. In a busy server it also gives way to applications. No I/O and no clock.
 */
#ifndef PAIL_MOVE_PASS_THROTTLE_H
#define PAIL_MOVE_PASS_THROTTLE_H

#include "runtime/clock.h"

#include <stddef.h>

/* Set `rate` and the store's timeouts so far, and zero the rest. */
typedef struct Throttle {
    double rate; /* in rows a second; 0 for no limit */
    uint64_t setbacks;
    double free_at;       /* when the rate allows the next row */
    double latency;       /* recent, in milliseconds a row */
    double usual;         /* the latency when the database is healthy */
    double backoff;       /* how long to rest, as a multiple of the time worked */
    double least_backoff; /* 0 unless the process is busy */
    Millis looked_at;
    uint64_t served; /* requests served by looked_at */
} Throttle;

/* Notes how many requests the process has served, to give way if it is busy and has no set rate. */
void throttle_note_traffic(Throttle *throttle, Millis now, uint64_t served, size_t jobs);

/* A page size that takes a fraction of a second at the rate. */
size_t throttle_page_size(const Throttle *throttle, size_t largest);

/* Notes a page that took from `began` to `now`, and returns how long to rest. */
Millis throttle_rest(Throttle *throttle, Millis began, Millis now, uint64_t rows,
                     uint64_t setbacks);

#endif
