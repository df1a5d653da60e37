/* The tenants that the database, or the autopilot, already knows to be large. */
#ifndef PAIL_AUTOPILOT_ADVICE_LARGE_TENANTS_H
#define PAIL_AUTOPILOT_ADVICE_LARGE_TENANTS_H

#include "table/table.h"

typedef struct LargeTenants {
    Bytes *keys; /* in the registry */
    size_t count;
    uint64_t largest_bytes; /* of any partition that reads use, by the database; 0 if unknown */
} LargeTenants;

/* They live in the arena. May yield. */
Status large_tenants_find(Table *table, Arena *arena, LargeTenants *large_tenants, Error *error);

bool large_tenants_have(const LargeTenants *large_tenants, Bytes key);

#endif
