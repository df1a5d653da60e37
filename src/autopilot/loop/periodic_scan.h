/* The slow round: looks at each tenant that has a width of its own, for one that has gone quiet. */
#ifndef PAIL_AUTOPILOT_LOOP_PERIODIC_SCAN_H
#define PAIL_AUTOPILOT_LOOP_PERIODIC_SCAN_H

#include "autopilot/loop/round_context.h"

/* Files a case for each, and forgets old decisions. Not a request. May yield. */
Status periodic_scan_table(RoundContext *round, Error *error);

/* Its last part: files a case for each of the fullest buckets that is over the target. */
Status periodic_scan_watchlist(RoundContext *round, Error *error);

#endif
