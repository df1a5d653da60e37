/* Finds the open moves and runs a worker for each, several at a time, for pail work and servers. */
#ifndef PAIL_MOVE_RUN_MOVE_SCHEDULER_H
#define PAIL_MOVE_RUN_MOVE_SCHEDULER_H

#include "move/run/move_worker.h"

typedef struct MoveSchedulerSettings {
    MoveWorkerSettings worker;
    const char *table_id; /* NULL for every table */
    bool forever;         /* waits for new moves until the process stops, and survives failures */
    /* Called for each move that has come to rest. Failures go to the process's `tell`. */
    void (*report)(const Move *move);
} MoveSchedulerSettings;

/* Fails if a move failed, unless it runs `forever`. May yield. */
Status move_scheduler_run(Process *process, MoveSchedulerSettings settings, Error *error);

#endif
