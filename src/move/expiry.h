/*
 * Keeps an expiry from taking what is to be kept. An expiry has its record before it looks at the
 * holds and the retention, and each of those has its own before it looks at the moves, so at least
 * one of the two sees the other. Both calls may yield, and neither is a request.
 */
#ifndef PAIL_MOVE_EXPIRY_H
#define PAIL_MOVE_EXPIRY_H

#include "move/move.h"
#include "table/table.h"

/* For one that has claimed its time. Takes tenants out of it, or says why it must not go on. */
Status expiry_prepare(Table *table, const Move *move, Arena *arena, const char **objection,
                      Error *error);

typedef struct Recall {
    bool has_rolled_back;
    Moves too_late; /* those that had begun to delete */
} Recall;

/*
 * After a hold or a rule of the tenant, or for NULL of the table: rolls back those that would take
 * what is now to be kept, and says so. The others go on.
 */
Status expiries_call_off(Table *table, const Cell *tenant, Arena *arena, Recall *recall,
                         Error *error);

#endif
