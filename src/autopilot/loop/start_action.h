/* Turns a decision into a move. Both may yield, and neither is a request. */
#ifndef PAIL_AUTOPILOT_LOOP_START_ACTION_H
#define PAIL_AUTOPILOT_LOOP_START_ACTION_H

#include "autopilot/loop/evaluation.h"

/*
 * Gives the case the hearing's decision, and its standing: STATE_STARTED if nothing is in the
 * way. A kept source that is in the way is asked to go.
 */
Status action_prepare(const Evaluation *evaluation, PendingAction *open, Error *error);

/* Sets the case's move, or its standing to STATE_DONE where none is needed. */
Status action_start(const Evaluation *evaluation, PendingAction *open, Error *error);

#endif
