/*
 * Handles writes whose timestamps are older than a move. A move cannot copy tombstones, since CQL
 * does not show them, so such a write could bring back in the destination what was deleted in the
 * source.
 *
 * The source therefore decides. The write is made there and read back, and whatever of it does not
 * show gets a tombstone in the destination, at the write's own timestamp. A source is retained for
 * that until gc_grace_seconds have passed. If it was deleted sooner, an application's write that
 * would add anything is refused for the rest of that time.
 */
#ifndef PAIL_ROWS_WRITE_OLD_WRITES_H
#define PAIL_ROWS_WRITE_OLD_WRITES_H

#include "table/route.h"
#include "table/table.h"

/* How far the clocks of applications may be ahead of pail's, in microseconds. */
enum { CLOCK_SKEW = 2 * MICROS_PER_SECOND };

/* Until when the deletes from before that write time matter. */
Instant old_writes_grace_end(const Schema *schema, int64_t mirrored_since);

typedef struct OldWrite OldWrite;

/* The old writes of one request. Set the first three, and zero the rest. */
typedef struct OldWrites {
    Table *table;
    Arena *arena;
    uint64_t lease; /* as of the request's start */
    OldWrite *items;
    size_t count;
} OldWrites;

/*
 * Takes those of a tenant's rows that a move's source must decide on. Borrows the route and the
 * rows.
 */
void old_writes_add(OldWrites *old_writes, const Route *route, const Write *rows, size_t count);

/*
 * The calls below belong inside the request, in this order, and may yield. This one writes no row.
 */
Status old_writes_check(OldWrites *old_writes, Error *error);

/* Once the buckets are open. It also takes deletes to the sources that are retained. */
Status old_writes_ask_retained(OldWrites *old_writes, Error *error);

/* Between the two halves of a mirrored write. */
Status old_writes_ask_mirrored(OldWrites *old_writes, Error *error);

/* The failure for a write that the move's source would have had to judge. Does not yield. */
Status old_writes_refuse(const OldWrites *old_writes, const TenantMove *move, Error *error);

/* After a source was read, and before anything is done on its word. Does not yield. */
Status old_writes_check_lease(const OldWrites *old_writes, Error *error);

#endif
