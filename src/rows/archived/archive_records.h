/*
 * What the store knows of a table's archives: the object of each archived bucket. An object
 * never changes. All calls may yield, and results live in the arena.
 */
#ifndef PAIL_ROWS_ARCHIVED_ARCHIVE_RECORDS_H
#define PAIL_ROWS_ARCHIVED_ARCHIVE_RECORDS_H

#include "archive/object_reader.h"
#include "rows/archived/archive_folders.h"

typedef struct ArchiveRecord {
    Object object; /* its stem is NULL if the bucket has none */
    int64_t folder_id;
} ArchiveRecord;

/* The record of a stored object, which takes effect when it is entered. Does not yield. */
Bytes archive_record_encode(const ArchivedBucket *archived, const ArchiveRecord *record,
                            Arena *arena);

/* Entering it again changes nothing. */
Status archive_record_store(Table *table, Bytes draft, Error *error);

Status archive_record_find(const ArchivedBucket *archived, Arena *arena, ArchiveRecord *record,
                           Error *error);

/* The record, and then the object. Only for a bucket that no layout will ever use again. */
Status archive_record_remove(const ArchivedBucket *archived, Error *error);

/* Whether the file belongs to the bucket's object, and no truncation has voided that. */
Status archive_record_names_file(const ArchivedBucket *archived, const char *url, Arena *arena,
                                 bool *is_recorded, Error *error);

/* For a table that is being dropped: every file and record. */
Status archive_records_remove_all(Store *store, const char *table_id, Arena *arena, Error *error);

#endif
