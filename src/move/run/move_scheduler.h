/* Works on whichever moves are open, several at a time. */
#ifndef PAIL_MOVE_RUN_MOVE_SCHEDULER_H
#define PAIL_MOVE_RUN_MOVE_SCHEDULER_H

#include "move/run/move_worker.h"

typedef struct MoveSchedulerSettings {
    MoveWorkerSettings worker;
    const char *table_id; /* NULL for every table */
    bool forever; /* waits for more moves until the process is stopping, and outlasts failures */
    /* Hears of each move that has come to rest. Failures go to the process's `tell`. */
    void (*report)(const Move *move);
} MoveSchedulerSettings;

/* Fails if a move did. May yield. */
Status move_scheduler_run(Process *process, MoveSchedulerSettings settings, Error *error);

#endif
