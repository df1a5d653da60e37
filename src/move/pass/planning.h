/*
 * A move's first pass: measures each tenant's rows, and gives it the cuts that it needs. All calls
 * may yield.
 */
#ifndef PAIL_MOVE_PASS_PLANNING_H
#define PAIL_MOVE_PASS_PLANNING_H

#include "move/pass/move_page.h"
#include "move/record/move.h"

/* Adds a page of the source to the planner, in a request of its own. */
Status plan_move_page(MovePage *page, Planner *planner, Error *error);

/* Whether a finished plan changes the move's destination, or divides the work among workers. */
bool plan_needs_applying(const Table *table, const MoveSpec *spec, const Planner *planner);

/*
 * Stores a finished plan. Its pieces get consecutive generations from `first_generation`. Applying
 * the same plan again, however late, changes nothing.
 */
Status plan_apply(Table *table, const Cell *tenant, const MoveSpec *spec, const Planner *planner,
                  int64_t first_generation, Error *error);

/* Starts using the reference slots that the plan gave the tenant, once every process knows them. */
Status plan_open_slots(Table *table, const Cell *tenant, const MoveSpec *spec, Error *error);

#endif
