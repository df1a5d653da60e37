/*
 * The control records that name each archived bucket's object. An object never changes. Every call
 * may yield, and results live in the arena.
 */
#ifndef PAIL_ROWS_ARCHIVED_ARCHIVE_RECORDS_H
#define PAIL_ROWS_ARCHIVED_ARCHIVE_RECORDS_H

#include "archive/object_reader.h"
#include "rows/archived/archive_folders.h"

typedef struct ArchiveRecord {
    Object object; /* its stem is NULL if the bucket has none */
    int64_t folder_id;
} ArchiveRecord;

/*
 * Encodes the record of an object that has been written, for a checkpoint to keep. Does not yield.
 */
Bytes archive_record_encode(const ArchivedBucket *archived, const ArchiveRecord *record,
                            Arena *arena);

/* Stores an encoded record, which makes reads use the object. Storing it again changes nothing. */
Status archive_record_store(Table *table, Bytes encoded, Error *error);

Status archive_record_find(const ArchivedBucket *archived, Arena *arena, ArchiveRecord *record,
                           Error *error);

/* Removes the record, and then the object. Only for a bucket that no layout will ever use again. */
Status archive_record_remove(const ArchivedBucket *archived, Error *error);

/* Whether the file belongs to the bucket's object, and no truncation has voided that. */
Status archive_record_names_file(const ArchivedBucket *archived, const char *url, Arena *arena,
                                 bool *is_recorded, Error *error);

/* For a table that is being dropped: every file and record. */
Status archive_records_remove_all(Store *store, const char *table_id, Arena *arena, Error *error);

#endif
