/* Places, lifts and lists legal holds. */
#ifndef PAIL_ADMIN_HOLD_H
#define PAIL_ADMIN_HOLD_H

#include "admin/admin.h"

/*
 * Places the hold, and stops any expiry that would take the tenant's rows: `has_rolled_back` says
 * whether one was rolled back. It then reads the tenant's rows, to warn of those that have a TTL.
 * `reason` may be NULL.
 */
Status admin_place_hold(Admin *admin, Table *table, const Cell *tenant, const char *reason,
                        bool *has_rolled_back, Error *error);
Status admin_lift_hold(Admin *admin, Table *table, const Cell *tenant, Error *error);

typedef struct ListedHold {
    const Cell *tenant;
    const char *reason; /* may be NULL */
    Instant since;
    bool is_in_force; /* false if placing or lifting it was interrupted */
} ListedHold;

typedef struct ListedHolds {
    ListedHold *items;
    size_t count;
} ListedHolds;

/* Warns of each hold that is not in force. */
Status admin_list_holds(Admin *admin, Table *table, ListedHolds *list, Error *error);

#endif
