/* Deletes one tenant's rows on the side of a move that no node reads or writes any more. */
#ifndef PAIL_MOVE_RETIRE_H
#define PAIL_MOVE_RETIRE_H

#include "move/leg.h"

/*
 * Takes all of the tenant, whatever the leg's range, and rewinds its arena. The origin loses only
 * what was written by `checked_at` or is in the target too: the findings have the rows that stay.
 * Not inside a request. May yield.
 */
Status retire_leg(Leg *leg, int64_t checked_at, Error *error);

#endif
