/* Whom a migration takes, and what it would break. All may yield. Results live in the arena. */
#ifndef PAIL_MOVE_PLAN_MIGRATION_H
#define PAIL_MOVE_PLAN_MIGRATION_H

#include "store/cassandra/cassandra.h"
#include "table/table.h"

typedef struct Tenants {
    const Cell **items;
    size_t count;
} Tenants;

/* Each appends tenants. These are over the destination in the origin. */
Status migration_find_wide(Table *table, Arena *arena, Tenants *tenants, Error *error);

/* A rollback can leave a tenant in the origin by its own record, whatever the default does. */
Status migration_find_left_behind(Table *table, Span span, Arena *arena, Tenants *tenants,
                                  Error *error);

/* What proxies have let through and would refuse, two lines each; NULL if nothing. */
Status migration_objections(Store *store, const Definition *definition, Arena *arena,
                            const char **lines, Error *error);

/* Those, and a line for all else that would break. It fails for a table that was not adopted. */
Status migration_hazards(Table *table, Arena *arena, TableInfo *table_info, const char **lines,
                         Error *error);

#endif
