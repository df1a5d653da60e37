/* Makes a change of the control state known to every node. */
#ifndef PAIL_TABLE_BARRIER_H
#define PAIL_TABLE_BARRIER_H

#include "table/node.h"

/*
 * Raises the state's version, which it gives, and returns once no request that began under an
 * older one can still count. Not to be called inside a request. May yield.
 */
Status barrier_pass(Node *node, int64_t *version, Error *error);

#endif
