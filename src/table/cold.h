/* Reads an archived bucket: its object, with what has been written and deleted since laid over it.
 */
#ifndef PAIL_TABLE_COLD_H
#define PAIL_TABLE_COLD_H

#include "table/archives.h"
#include "table/directory.h"

/* Like a store's scan of the whole bucket, for a ColdBucket. Inside a request. May yield. */
Status cold_scan(void *cold, const Scan *scan, Arena *arena, Page *page, Error *error);

/* The rest is shared with thaw.c. This is what one look at the bucket goes by. */
typedef struct ColdView {
    const ColdBucket *cold;
    Archived archived;
    RecordedDelete *deletes;
    size_t delete_count;
} ColdView;

/* For rows in the range. May yield. */
Status cold_look(const ColdBucket *cold, KeyRange range, Arena *arena, ColdView *view,
                 Error *error);

/* What deletes and TTLs have left of a row of the object; NULL if nothing. It borrows from the row.
 */
Row cold_weather(const ColdView *view, const ColdRow *row, Arena *arena);

/* The marks in the range. */
Slice cold_marks(const ColdBucket *cold, KeyRange range, Arena *arena);

#endif
