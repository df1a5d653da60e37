/* Reads a range of a partition that has more tombstones than Cassandra lets one read pass. */
#ifndef PAIL_STORE_CASSANDRA_TOMBSTONE_SCAN_H
#define PAIL_STORE_CASSANDRA_TOMBSTONE_SCAN_H

#include "store/key_range.h"

/* A read that fails costs the database as much as a hundred that find nothing. */
enum { NARROWING_PIECES = 16 };

bool error_is_of_tombstones(const Error *error);

/* The range lasts for the call. A failure must leave nothing behind, since its range comes again.
 */
typedef Status PieceReader(void *context, KeyRange range, bool *has_enough, Error *error);

/*
 * For a range whose read has just failed on tombstones, as `error` says. Reads it in pieces, in
 * order, until the reader has enough, and cuts each piece that fails so again. May yield.
 */
Status narrowing_read(const Schema *relation, KeyRange range, bool reverse, PieceReader *read,
                      void *context, Error *error);

#endif
