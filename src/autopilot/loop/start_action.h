/*
 * Turns the autopilot's decision into a move. Both calls may yield, and neither is inside a
 * request.
 */
#ifndef PAIL_AUTOPILOT_LOOP_START_ACTION_H
#define PAIL_AUTOPILOT_LOOP_START_ACTION_H

#include "autopilot/loop/evaluation.h"

/*
 * Copies the evaluation's decision into the action, and sets its state: STATE_STARTED if nothing is
 * in the way. If a completed move's kept source is in the way, its reclaim is requested.
 */
Status action_prepare(const Evaluation *evaluation, PendingAction *action, Error *error);

/* Starts the move and sets the action's `move`, or sets STATE_DONE if no move is needed. */
Status action_start(const Evaluation *evaluation, PendingAction *action, Error *error);

#endif
