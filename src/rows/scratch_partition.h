/*
 * A scratch partition is one that nothing else uses. pail copies rows into it to see what the
 * database makes of a statement on them. The rows get a short TTL, so that a process that is killed
 * meanwhile leaves nothing behind. Every call may yield, and results live in the arena.
 */
#ifndef PAIL_ROWS_SCRATCH_PARTITION_H
#define PAIL_ROWS_SCRATCH_PARTITION_H

#include "table/table.h"

typedef struct Scratch {
    Table *table;
    Slice slice;
    Millis deadline;
    int64_t newest; /* of the write times in it */
} Scratch;

/* Copies stamped rows into a new partition. Whatever this returns, scratch_close must follow. */
Status scratch_open(Scratch *scratch, Table *table, const Cell *tenant, const Row *rows,
                    size_t count, Arena *arena, Error *error);

/* Deletes it, and passes the status on. STATUS_WAIT if its rows may have expired while in use. */
Status scratch_close(const Scratch *scratch, Status status, Error *error);

/*
 * The stamped row that a write makes of `before`. Either row is NULL if there is none. The TTLs in
 * it say nothing.
 */
Status scratch_try_write(Table *table, Row before, const Write *write, Arena *arena, Row *after,
                         Error *error);

#endif
