/* Starting moves, taking them up again, and forgetting those of dropped tables. All may yield. */
#ifndef PAIL_MOVE_RUN_START_H
#define PAIL_MOVE_RUN_START_H

#include "move/run/move_worker.h"
#include "table/route.h"

/* The latest move that the same request started, unless it is rolled back or no longer current.
 * Its id is 0 if there is none. */
Status start_find_earlier(Store *store, const Move *proposal, Arena *arena, Move *earlier,
                          Error *error);

/* One of the open moves that has some of the proposal's time, or NULL. Does not yield. */
const Move *start_find_rival(const Moves *moves, const Move *proposal, const Route *route);

/*
 * Records the proposal as a move, and sets its id. A completed move whose kept source has some of
 * the same time is reclaimed first, unless that source is the origin. Any other is a failure.
 */
Status start_move(Table *table, Move *proposal, const MoveWorkerSettings *settings, Error *error);

Status start_forget_dropped(Store *store, Arena *arena, Error *error);

#endif
