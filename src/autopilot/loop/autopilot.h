/*
 * The autopilot's loop. Each round collects the usage reports that processes have posted, adds them
 * to the size statistics, and reviews the buckets that need it and the pending actions that are
 * due. It only starts moves; a move scheduler runs them. All its state is in the store, so any
 * process can take over.
 */
#ifndef PAIL_AUTOPILOT_LOOP_AUTOPILOT_H
#define PAIL_AUTOPILOT_LOOP_AUTOPILOT_H

#include "autopilot/loop/kafka.h"
#include "autopilot/loop/round_context.h"

typedef struct Autopilot Autopilot;

/* Borrows the process, and Kafka, which may be NULL. The other calls may yield. */
Autopilot *autopilot_new(Process *process, AutopilotSettings settings, Kafka *kafka);
void autopilot_free(Autopilot *autopilot);

/* Unless this process is the leader, it only passes its undelivered reports on. */
Status autopilot_run_round(Autopilot *autopilot, Error *error);

/* Runs rounds until the process is stopping. Failures go to the process's `tell`. */
Status autopilot_run(Autopilot *autopilot, Error *error);

#endif
