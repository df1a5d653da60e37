/* Sums up a move's progress from its work units, for the operator: rows, rate and time left. */
#ifndef PAIL_MOVE_RECORD_MOVE_PROGRESS_H
#define PAIL_MOVE_RECORD_MOVE_PROGRESS_H

#include "move/record/work_unit.h"

typedef struct MoveProgress {
    uint64_t rows;       /* done in this pass */
    uint64_t total;      /* 0 until the move has been planned */
    uint64_t rate;       /* in rows a second, of all workers */
    size_t workers;      /* work units that are being worked on */
    Millis left;         /* until the switch, at this rate; -1 if unknown */
    uint64_t source_sum; /* of the rows verified so far */
    uint64_t destination_sum;
    const char *waiting; /* what it waits for, or NULL */
} MoveProgress;

/* Results live in the arena. May yield. */
Status move_progress_read(Store *store, const Move *move, Membership membership, Arena *arena,
                          MoveProgress *progress, Error *error);

#endif
