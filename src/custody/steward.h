/* Runs retention on a schedule. Of several servers, one takes each table's turn. */
#ifndef PAIL_CUSTODY_STEWARD_H
#define PAIL_CUSTODY_STEWARD_H

#include "table/node.h"

/* Returns when the node is stopping. Failures go to the log. May yield. */
void steward_run(Node *node, Millis period);

#endif
