/* A table's tenants: visits in the order of their positions, wherever their rows are, and names. */
#ifndef PAIL_TABLE_TENANTS_H
#define PAIL_TABLE_TENANTS_H

#include "table/table.h"

/* Tenants are cut into this many sectors, by the first byte of their positions. */
enum { SECTOR_COUNT = 256 };

typedef struct TenantRange {
    int first_sector;
    int end_sector;
    const Cell *after; /* NULL to start at the first */
    Consistency consistency;
    Bytes from; /* if not empty, these positions take the place of the sectors' */
    Bytes to;
    const bool *until; /* may be NULL; a visitor sets it to end the visits */
} TenantRange;

#define ALL_TENANTS ((TenantRange){0, SECTOR_COUNT, NULL, CONSISTENCY_QUORUM})

/* The `index`th of `count` ranges that hold all tenants between them. */
TenantRange tenants_range(size_t index, size_t count, Consistency consistency);

/* The position at which a sector starts. It is empty for the two ends of them all. */
Bytes tenants_sector_start(int sector, Arena *arena);

/* A tenant lasts for its visit. */
typedef Status TenantVisitor(void *context, const Cell *tenant, Error *error);

/* Visits each tenant that may have rows, once. Not inside a request. May yield. */
Status tenants_each(Table *table, TenantRange range, TenantVisitor *visit, void *context,
                    Error *error);

Bytes tenant_position(const Table *table, const Cell *tenant, Arena *arena);

/* On a cluster: about the share of all tenants that come no later than this one. */
double tenant_share_before(const Table *table, const Cell *tenant, Arena *arena);

/* The tenant as text: its value, or a JSON array if it has several. */
Bytes tenant_show_in(const Schema *schema, const Cell *tenant, Arena *arena);

static inline Bytes tenant_show(const Table *table, const Cell *tenant, Arena *arena)
{
    return tenant_show_in(table->schema, tenant, arena);
}

/* A row's whole key, as `column=value, ...`. */
const char *tenant_show_row(const Table *table, const Cell *tenant, Row key, Arena *arena);

#endif
