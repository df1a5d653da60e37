/* Measures one tenant's part of a move, and gives it the cuts that it needs. All may yield. */
#ifndef PAIL_MOVE_PLAN_H
#define PAIL_MOVE_PLAN_H

#include "move/leg.h"
#include "move/move.h"

/* Adds a page of the source to the planner. A request of its own. */
Status plan_leg(Leg *leg, Planner *planner, Error *error);

/* Whether a finished plan differs from the move's own target, or is worth sharing. */
bool plan_needs_applying(const Table *table, const Orders *orders, const Planner *planner);

/*
 * Stores a finished plan, whose pieces have the generations from the one given. Applying the same
 * plan again, however late, changes nothing.
 */
Status plan_apply(Table *table, const Cell *tenant, const Orders *orders, const Planner *planner,
                  int64_t first_generation, Error *error);

/* Starts to use the reference slots that the plan gave the tenant, now that all nodes know them. */
Status plan_open_slots(Table *table, const Cell *tenant, const Orders *orders, Error *error);

#endif
