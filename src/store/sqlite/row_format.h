/*
 * A row as SQLite holds it, with Cassandra's rules for merging writes. A stored format:
 *
 *   stamp      of the row's marker, which is that of its newest write
 *   each cell  varying(size << 2 | kind), a stamp if the kind has one of its own, the bytes
 *
 * A stamp is a write time in 8 bytes, and a varying expiry in seconds since 1970, or 0 for none.
 */
#ifndef PAIL_STORE_SQLITE_ROW_FORMAT_H
#define PAIL_STORE_SQLITE_ROW_FORMAT_H

#include "cql/types/cell.h"

typedef struct Stamp {
    int64_t written;
    uint64_t expires;
} Stamp;

/* These three append a record. Those that read records return false if one is damaged. */
void record_encode(const Cell *row, size_t count, Stamp stamp, Buffer *out);
bool record_merge(Bytes left, Bytes right, Buffer *out);

/* Leaves out the cells after the key that were written at or before `timestamp`. */
bool record_purge(Bytes record, size_t key_count, int64_t timestamp, Buffer *out);

/* The time of the newest write. */
int64_t record_written(Bytes record);

/*
 * The cells borrow from the record. `alive` is false if all of the row has expired by `now`.
 * `stamps` has room for one a cell, or is NULL.
 */
bool record_decode(Bytes record, size_t key_count, uint64_t now, Cell *row, Stamp *stamps,
                   size_t count, bool *alive);

#endif
