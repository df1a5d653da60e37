/* This process as one of the workers of a move. Any number may work on it at once. */
#ifndef PAIL_MOVE_MOVER_H
#define PAIL_MOVE_MOVER_H

#include "move/share.h"

enum { MOST_JOBS = 64 };

typedef struct MoverSettings {
    size_t jobs;         /* how many shares to work on at once */
    size_t largest_page; /* in rows */
    bool leaves_paused;  /* returns when the move is paused, in place of waiting */
    /* Hears of an errand's progress, now and then. May be NULL. */
    void (*listen)(const Move *move, const Shares *shares);
} MoverSettings;

MoverSettings mover_usual_settings(const Store *store);

/*
 * Works until the move is at rest, and gives it as it then is, in the arena. While a replica or a
 * node is away it waits, and says so. After a failure the move stays as it is, for any worker to
 * take up. May yield.
 */
Status mover_run(Table *table, int64_t id, const MoverSettings *settings, Arena *arena, Move *move,
                 Error *error);

#endif
