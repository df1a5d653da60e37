/*
 * Reads an archived bucket: its object, with what has been written and deleted since laid over it.
 */
#ifndef PAIL_ROWS_ARCHIVED_ARCHIVED_SCAN_H
#define PAIL_ROWS_ARCHIVED_ARCHIVED_SCAN_H

#include "rows/archived/archive_records.h"
#include "rows/index/directory.h"

/* Like a store's scan of the whole bucket, for a ArchivedBucket. Inside a request. May yield. */
Status archived_scan(void *archived, const Scan *scan, Arena *arena, Page *page, Error *error);

/*
 * The rest is shared with rehydrate.c. A view is the bucket's record and the deletes that reach it.
 */
typedef struct ArchivedView {
    const ArchivedBucket *archived;
    ArchiveRecord record;
    RecordedDelete *deletes;
    size_t delete_count;
} ArchivedView;

/* For rows in the range. May yield. */
Status archived_view_open(const ArchivedBucket *archived, KeyRange range, Arena *arena,
                          ArchivedView *view, Error *error);

/*
 * What deletes and TTLs have left of a row of the object; NULL if nothing. It borrows from the row.
 */
Row archived_live_row(const ArchivedView *view, const ArchivedRow *row, Arena *arena);

/* The partition that marks the keys which have been rehydrated, within the range. */
Slice archived_marks(const ArchivedBucket *archived, KeyRange range, Arena *arena);

#endif
