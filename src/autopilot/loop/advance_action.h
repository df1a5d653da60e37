/* Advances one subject's pending action: decides on it, starts its move, or follows that move. */
#ifndef PAIL_AUTOPILOT_LOOP_ADVANCE_ACTION_H
#define PAIL_AUTOPILOT_LOOP_ADVANCE_ACTION_H

#include "autopilot/loop/round_context.h"

/*
 * Decides again from the current statistics, so outdated advice is never carried out. Gives the
 * resulting action, in the arena. Not inside a request. May yield.
 */
Status review_subject(RoundContext *round, const Subject *subject, Arena *arena,
                      PendingAction *outcome, Error *error);

/* Whether a review could change anything. May yield. */
Status review_is_due(RoundContext *round, const PendingAction *action, bool *is_due, Error *error);

#endif
