/* The slow round: looks at each tenant that has a width of its own, for one that has gone quiet. */
#ifndef PAIL_AUTOPILOT_PATROL_H
#define PAIL_AUTOPILOT_PATROL_H

#include "autopilot/desk.h"

/* Files a case for each, and forgets old decisions. Not a request. May yield. */
Status patrol_table(Desk *desk, Error *error);

/* Its last part: files a case for each of the fullest buckets that is over the target. */
Status patrol_watchlist(Desk *desk, Error *error);

#endif
