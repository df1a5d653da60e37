/*
 * Legal holds. A hold is recorded twice: on the table's list, which actions on the whole table
 * check, and in the tenant's route, which each write checks. Unless it says otherwise, a call may
 * yield and must not be inside a request.
 */
#ifndef PAIL_TABLE_LEGAL_HOLD_H
#define PAIL_TABLE_LEGAL_HOLD_H

#include "table/route.h"
#include "table/table.h"

typedef struct LegalHold {
    Bytes key;          /* the tenant's, in the registry */
    const char *reason; /* may be NULL */
    Instant since;
} LegalHold;

/* Both return once every process acts on the change, and can be run again after a kill. */
Status hold_place(Table *table, const Cell *tenant, const char *reason, Error *error);
Status hold_lift(Table *table, const Cell *tenant, Error *error);

Status holds_read(Store *store, const char *table_id, Arena *arena, LegalHold **holds,
                  size_t *count, Error *error);

/*
 * These refuse `what` under a hold, as the database refuses an invalid statement. The last does not
 * yield.
 */
Status holds_refuse_if_any(Store *store, const char *table_id, const char *what, Error *error);
Status hold_refuse_if_listed(Table *table, Bytes key, const char *what, Error *error);
Status hold_refuse_if_held(const Route *route, const char *what, Error *error);

#endif
