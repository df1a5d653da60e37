/* This process as one of the workers of a move. Any number may work on it at once. */
#ifndef PAIL_MOVE_RUN_MOVE_WORKER_H
#define PAIL_MOVE_RUN_MOVE_WORKER_H

#include "move/record/work_unit.h"

enum { MOST_JOBS = 64 };

typedef struct MoveWorkerSettings {
    size_t jobs;         /* how many work units to work on at once */
    size_t largest_page; /* in rows */
    bool leaves_paused;  /* returns when the move is paused, in place of waiting */
    /* Hears of a pass's progress, now and then. May be NULL. */
    void (*listen)(const Move *move, const WorkUnits *units);
} MoveWorkerSettings;

MoveWorkerSettings move_worker_default_settings(const Store *store);

/*
 * Works until the move is at rest, and gives it as it then is, in the arena. While a replica or a
 * process is away it waits, and says so. After a failure the move stays as it is, for any worker to
 * take up. May yield.
 */
Status move_worker_run(Table *table, int64_t id, const MoveWorkerSettings *settings, Arena *arena,
                       Move *move, Error *error);

#endif
