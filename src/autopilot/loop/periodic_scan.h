/*
 * Finds the work that no usage report announces: tenants that have gone quiet and can be widened,
 * and buckets that are still over the target. The autopilot runs it every few hours.
 */
#ifndef PAIL_AUTOPILOT_LOOP_PERIODIC_SCAN_H
#define PAIL_AUTOPILOT_LOOP_PERIODIC_SCAN_H

#include "autopilot/loop/round_context.h"

/* Queues an action for each, and drops old decisions. Not inside a request. May yield. */
Status periodic_scan_table(RoundContext *round, Error *error);

/* Queues an action for each bucket on the watchlist that is over the target. May yield. */
Status periodic_scan_watchlist(RoundContext *round, Error *error);

#endif
