/* Turns a decision into a move. Both may yield, and neither is a request. */
#ifndef PAIL_AUTOPILOT_ENACT_H
#define PAIL_AUTOPILOT_ENACT_H

#include "autopilot/judge.h"

/*
 * Gives the case the hearing's decision, and its standing: STANDING_STARTED if nothing is in the
 * way. A kept source that is in the way is asked to go.
 */
Status enact_prepare(const Hearing *hearing, Case *open, Error *error);

/* Sets the case's move, or its standing to STANDING_DONE where none is needed. */
Status enact_start(const Hearing *hearing, Case *open, Error *error);

#endif
