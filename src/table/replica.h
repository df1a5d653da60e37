/* Stamped rows, taken apart into the writes that make them again with their own times and TTLs. */
#ifndef PAIL_TABLE_REPLICA_H
#define PAIL_TABLE_REPLICA_H

#include "table/table.h"

typedef struct Replica {
    Write *writes; /* one for each row that has a marker */
    size_t count;
    Amendment *amendments;
    size_t amendment_count;
} Replica;

/* Each part gets this partition. The TTLs are what was left `seconds_passed` ago. */
Replica replica_of(const Table *table, const Cell *partition, const Row *rows, size_t count,
                   int32_t seconds_passed, Arena *arena);

/* Both follow the writes, at quorum, and may yield. Here the partition is a tenant, to be placed.
 */
Status replica_amend_in(Table *table, Layout layout, Replica *replica, Arena *arena, Error *error);
Status replica_amend(Table *table, const Schema *relation, const Replica *replica, Error *error);

#endif
