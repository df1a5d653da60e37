/*
 * Deletes whose timestamps are older than a move. The copy of a bare key whose marker was unknown
 * has a time that any delete beats, though the key itself may be newer than the delete. So the
 * source is asked, and a key that outlives the delete there is stamped just past it.
 */
#ifndef PAIL_ROWS_WRITE_OLD_DELETES_H
#define PAIL_ROWS_WRITE_OLD_DELETES_H

#include "rows/write/old_writes.h"

/* Before the delete of a row or range, in its request. It may refuse that. May yield. */
Status old_delete_prepare(const OldWrites *old_writes, const Write *write, Error *error);

#endif
