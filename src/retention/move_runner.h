/* Runs moves to their end for this folder's work. All calls may yield, and none is a request. */
#ifndef PAIL_RETENTION_MOVE_RUNNER_H
#define PAIL_RETENTION_MOVE_RUNNER_H

#include "move/run/move_worker.h"

typedef struct MoveRunner {
    Table *table;
    MoveWorkerSettings settings;
    uint64_t max_rate;
    Size moved;        /* by the moves that it has brought to an end */
    size_t move_count; /* of those, and of any that were rolled back */
} MoveRunner;

/* Starts the proposal, unless its source is empty, and keeps no source. A rollback is a failure. */
Status move_runner_run(MoveRunner *runner, Move *proposal, Error *error);

typedef bool MoveTest(const Move *move, const void *context);

/* The same for those of the table's open moves that pass the test, as after a kill. */
Status move_runner_finish_open(MoveRunner *runner, MoveTest *test, const void *context,
                               Error *error);

#endif
