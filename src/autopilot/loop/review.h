/* Takes one subject a step further: decides, starts a move, or learns how that ended. */
#ifndef PAIL_AUTOPILOT_LOOP_REVIEW_H
#define PAIL_AUTOPILOT_LOOP_REVIEW_H

#include "autopilot/loop/round_context.h"

/*
 * Decides afresh from what is on record, so advice that is out of date is never carried out. Gives
 * the case as it then stands, in the arena. Not a request. May yield.
 */
Status review_subject(RoundContext *round, const Subject *subject, Arena *arena,
                      PendingAction *outcome, Error *error);

/* Whether a review could change anything. May yield. */
Status review_is_due(RoundContext *round, const PendingAction *open, bool *is_due, Error *error);

#endif
