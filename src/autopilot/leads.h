/* The tenants that the database, or the autopilot, already knows to be large. */
#ifndef PAIL_AUTOPILOT_LEADS_H
#define PAIL_AUTOPILOT_LEADS_H

#include "table/table.h"

typedef struct Leads {
    Bytes *keys; /* in the registry */
    size_t count;
    uint64_t largest_bytes; /* of any partition that reads use, by the database; 0 if unknown */
} Leads;

/* They live in the arena. May yield. */
Status leads_find(Table *table, Arena *arena, Leads *leads, Error *error);

bool leads_have(const Leads *leads, Bytes key);

#endif
