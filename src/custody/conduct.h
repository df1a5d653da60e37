/* Runs moves to their end for this folder's work. All calls may yield, and none is a request. */
#ifndef PAIL_CUSTODY_CONDUCT_H
#define PAIL_CUSTODY_CONDUCT_H

#include "move/mover.h"

typedef struct Conductor {
    Table *table;
    MoverSettings settings;
    uint64_t max_rate;
    Size moved;        /* by the moves that it has brought to an end */
    size_t move_count; /* of those, and of any that were rolled back */
} Conductor;

/* Starts the proposal, unless its source is empty, and keeps no source. A rollback is a failure. */
Status conduct_move(Conductor *conductor, Move *proposal, Error *error);

typedef bool MoveTest(const Move *move, const void *context);

/* The same for those of the table's open moves that pass the test, as after a kill. */
Status conduct_open_moves(Conductor *conductor, MoveTest *test, const void *context, Error *error);

#endif
