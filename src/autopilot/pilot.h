/*
 * The autopilot. In each round it takes the notices that nodes have posted, enters them in the
 * ledger, and reviews the buckets that call for it and the open cases that are due. It only starts
 * moves: a workshop runs them. All that it knows is in the store, so any server can take over.
 */
#ifndef PAIL_AUTOPILOT_PILOT_H
#define PAIL_AUTOPILOT_PILOT_H

#include "autopilot/desk.h"
#include "autopilot/kafka.h"

typedef struct Pilot Pilot;

/* Borrows the node, and Kafka, which may be NULL. The rest may yield. */
Pilot *pilot_new(Node *node, Rules rules, Kafka *kafka);
void pilot_free(Pilot *pilot);

/* Does nothing while another server has the seat. */
Status pilot_run_round(Pilot *pilot, Error *error);

/* Runs rounds until the node is stopping. Failures go to its `tell`. */
Status pilot_run(Pilot *pilot, Error *error);

#endif
