/* Measures one tenant's part of a move, and gives it the cuts that it needs. All may yield. */
#ifndef PAIL_MOVE_PASS_PLANNING_H
#define PAIL_MOVE_PASS_PLANNING_H

#include "move/pass/move_page.h"
#include "move/record/move.h"

/* Adds a page of the source to the planner. A request of its own. */
Status plan_move_page(MovePage *move_page, Planner *planner, Error *error);

/* Whether a finished plan differs from the move's own destination, or is worth sharing. */
bool plan_needs_applying(const Table *table, const MoveSpec *spec, const Planner *planner);

/*
 * Stores a finished plan, whose pieces have the generations from the one given. Applying the same
 * plan again, however late, changes nothing.
 */
Status plan_apply(Table *table, const Cell *tenant, const MoveSpec *spec, const Planner *planner,
                  int64_t first_generation, Error *error);

/* Starts to use the reference slots that the plan gave the tenant, now that all processes know
 * them. */
Status plan_open_slots(Table *table, const Cell *tenant, const MoveSpec *spec, Error *error);

#endif
