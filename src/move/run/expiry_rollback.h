/* Rolls back the expiries that a new hold or retention rule forbids. See expiry_guard.h. */
#ifndef PAIL_MOVE_RUN_EXPIRY_ROLLBACK_H
#define PAIL_MOVE_RUN_EXPIRY_ROLLBACK_H

#include "move/record/move.h"

typedef struct ExpiryRollback {
    bool has_rolled_back;
    Moves too_late; /* those that had begun to delete */
} ExpiryRollback;

/*
 * After a hold or a rule of the tenant, or for NULL of the table: rolls back those that would take
 * what is now to be kept, and says so. The others go on.
 */
Status expiries_roll_back(Table *table, const Cell *tenant, Arena *arena, ExpiryRollback *rollback,
                          Error *error);

#endif
