/*
 * To delete a row SQLite must first write to its log, so on a full disk nothing could be erased.
 * pail therefore keeps some disk space in a reserve file beside the database. Any change may use
 * that space, except a write of users' rows.
 */
#ifndef PAIL_STORE_SQLITE_DISK_RESERVE_H
#define PAIL_STORE_SQLITE_DISK_RESERVE_H

#include "store/sqlite/database.h"

/* Makes the reserve large enough for a write of so many bytes. Fails if the disk is too full. */
Status reserve_fill(Database *database, size_t bytes, Error *error);

void reserve_release(Database *database);

/*
 * Call after each try of a change. If it failed on a full disk, this truncates the log, releases
 * the reserve if `may_release`, and returns true to ask for another try. `tries` starts at 0.
 */
bool reserve_make_room(Database *database, Status status, bool may_release, int *tries);

/*
 * For a delete that the log has no room for: removes the rows of the slice that were written by
 * `timestamp`, a few in each transaction, and leaves no tombstone. A slice without a partition is
 * the whole relation. May yield.
 */
Status reserve_remove_in_steps(Database *database, const Slice *slice, int64_t timestamp,
                               Error *error);

#endif
