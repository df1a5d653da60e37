/*
 * The autopilot. In each round it takes the reports that processes have posted, enters them in the
 * size statistics, and reviews the buckets that call for it and the open cases that are due. It
 * only starts moves: a move scheduler runs them. All that it knows is in the store, so any server
 * can take over.
 */
#ifndef PAIL_AUTOPILOT_LOOP_AUTOPILOT_H
#define PAIL_AUTOPILOT_LOOP_AUTOPILOT_H

#include "autopilot/loop/kafka.h"
#include "autopilot/loop/round_context.h"

typedef struct Autopilot Autopilot;

/* Borrows the process, and Kafka, which may be NULL. The rest may yield. */
Autopilot *autopilot_new(Process *process, AutopilotSettings autopilot_settings, Kafka *kafka);
void autopilot_free(Autopilot *autopilot);

/* Does nothing while another server has the seat. */
Status autopilot_run_round(Autopilot *autopilot, Error *error);

/* Runs rounds until the process is stopping. Failures go to its `tell`. */
Status autopilot_run(Autopilot *autopilot, Error *error);

#endif
