/*
 * Finds the tenants that a migration should take, and what it would break for applications. All
 * calls may yield, and their results live in the arena.
 */
#ifndef PAIL_MOVE_PLAN_MIGRATION_H
#define PAIL_MOVE_PLAN_MIGRATION_H

#include "store/cassandra/cassandra.h"
#include "table/table.h"

typedef struct Tenants {
    const Cell **items;
    size_t count;
} Tenants;

/* Appends the tenants whose partitions in the origin are over the target. */
Status migration_find_wide(Table *table, Arena *arena, Tenants *tenants, Error *error);

/*
 * Appends the tenants that their own registry records keep in the origin, as a rollback can. A
 * table-wide migration does not move those.
 */
Status migration_find_left_behind(Table *table, Span span, Arena *arena, Tenants *tenants,
                                  Error *error);

/*
 * Describes the statements that proxies have passed on but would refuse after a migration, in two
 * lines each. Gives NULL if there are none.
 */
Status migration_objections(Store *store, const Definition *definition, Arena *arena,
                            const char **lines, Error *error);

/*
 * Describes the objections, and anything else that would break, such as indexes and direct clients.
 * Fails for a table that was not adopted.
 */
Status migration_hazards(Table *table, Arena *arena, TableInfo *info, const char **lines,
                         Error *error);

#endif
