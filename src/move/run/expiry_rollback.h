/* Rolls back the expiries that a new hold or retention rule forbids. See expiry_guard.h. */
#ifndef PAIL_MOVE_RUN_EXPIRY_ROLLBACK_H
#define PAIL_MOVE_RUN_EXPIRY_ROLLBACK_H

#include "move/record/move.h"

typedef struct ExpiryRollback {
    bool has_rolled_back;
    Moves too_late; /* expiries that had already begun to delete */
} ExpiryRollback;

/*
 * Call after setting a hold or a rule on the tenant, or on the table if it is NULL. Rolls back,
 * with a warning, each expiry that would drop time that must now be kept. The others continue.
 */
Status expiries_roll_back(Table *table, const Cell *tenant, Arena *arena, ExpiryRollback *rollback,
                          Error *error);

#endif
