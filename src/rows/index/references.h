/*
 * The index for searches by reference. An entry is (reference, clustering key), in one of the
 * tenant's slots, which are partitions picked by the reference's hash. An entry is written before
 * its row, and is only a hint: it may outlive the row, or the row's having that reference.
 */
#ifndef PAIL_ROWS_INDEX_REFERENCES_H
#define PAIL_ROWS_INDEX_REFERENCES_H

#include "table/route.h"

/* The sort key of a reference: equal references have the same. False if it is malformed. */
bool references_encode(const Table *table, Cell reference, Buffer *out);

/* Whether the row has the reference whose sort key this is. */
bool references_match(const Table *table, Row row, Bytes encoded);

/* The entries of one reference whose rows are in `range`, under one slot count. */
Slice references_slice(const Table *table, const Cell *tenant, uint32_t slot_count, Cell reference,
                       KeyRange range, Arena *arena);

/* The entries that are waiting to be written. Starts zeroed. */
typedef struct Entries {
    Write *writes;
    size_t count;
} Entries;

/* Adds the entries of one tenant's rows, with their timestamps and TTLs where that is safe. */
Status references_collect(const Table *table, const Route *route, const Write *rows, size_t count,
                          Arena *arena, Entries *entries, Error *error);

/* references_collect for rows that were read stamped. An entry is as old as its row's reference. */
Status references_collect_stamped(const Table *table, const Route *route, const Cell *tenant,
                                  const Row *rows, size_t count, Arena *arena, Entries *entries,
                                  Error *error);

/* The calls below may yield. */
Status references_write(Table *table, const Entries *entries, Consistency consistency,
                        Error *error);

/*
 * Comes before entries without rows are deleted at this timestamp. It waits for the writes under
 * way, and has later ones stamp their entries past it. Not inside a request.
 */
Status references_announce_sweep(Table *table, int64_t timestamp, Error *error);

/* Deletes the entries of the rows in `range`, stale ones too. Not inside a request. */
Status references_erase_range(Table *table, const Cell *tenant, KeyRange range, int64_t timestamp,
                              Error *error);

/* Counts those entries. */
Status references_count_range(Table *table, const Cell *tenant, KeyRange range, uint64_t *count,
                              Error *error);

#endif
