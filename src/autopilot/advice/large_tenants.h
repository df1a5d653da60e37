/*
 * Finds the tenants that the database or the autopilot already knows to be large, so that advice
 * measures them first and a sample cannot miss them.
 */
#ifndef PAIL_AUTOPILOT_ADVICE_LARGE_TENANTS_H
#define PAIL_AUTOPILOT_ADVICE_LARGE_TENANTS_H

#include "table/table.h"

typedef struct LargeTenants {
    Bytes *keys; /* registry keys */
    size_t count;
    uint64_t largest_bytes; /* of a partition in use, as the database reports it; 0 if unknown */
} LargeTenants;

/* The result lives in the arena. May yield. */
Status large_tenants_find(Table *table, Arena *arena, LargeTenants *large, Error *error);

bool large_tenants_have(const LargeTenants *large, Bytes key);

#endif
