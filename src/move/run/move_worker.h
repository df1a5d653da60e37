/*
 * Works on one move in this process: advances its phases, and runs jobs on its free work units. Any
 * number of processes may work on the same move at once.
 */
#ifndef PAIL_MOVE_RUN_MOVE_WORKER_H
#define PAIL_MOVE_RUN_MOVE_WORKER_H

#include "move/record/work_unit.h"

enum { MOST_JOBS = 64 };

typedef struct MoveWorkerSettings {
    size_t jobs;         /* how many work units to work on at once */
    size_t largest_page; /* in rows */
    bool leaves_paused;  /* returns when the move is paused, instead of waiting */
    /* Called now and then with a pass's progress. May be NULL. */
    void (*listen)(const Move *move, const WorkUnits *units);
} MoveWorkerSettings;

MoveWorkerSettings move_worker_default_settings(const Store *store);

/*
 * Works until the move is at rest, and gives its record, in the arena. While a replica or a process
 * is down it waits, and says so. After a failure the move stays as it is, for any worker to resume.
 * May yield.
 */
Status move_worker_run(Table *table, int64_t id, const MoveWorkerSettings *settings, Arena *arena,
                       Move *move, Error *error);

#endif
