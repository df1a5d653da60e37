/*
 * The folders that a table has archived into, and the names of its files there. Every call may
 * yield, and results live in the arena.
 */
#ifndef PAIL_ROWS_ARCHIVED_ARCHIVE_FOLDERS_H
#define PAIL_ROWS_ARCHIVED_ARCHIVE_FOLDERS_H

#include "archive/object_store.h"
#include "table/table.h"

typedef struct ArchivedBucket {
    Table *table;
    const Cell *tenant;
    Bucket bucket;
} ArchivedBucket;

/* Readies the table's own folder in the object store, and gives the number that stands for that. */
Status archive_folders_add(Table *table, const char *url, int64_t *folder_id, Error *error);

/* Gives a new object's URL without its suffix. Nobody else gets the same one. */
Status archive_folders_new_stem(const ArchivedBucket *archived, int64_t folder_id, Arena *arena,
                                const char **stem, Error *error);

/* Sets the bucket's generation and start. False for a file that has no stem. Does not yield. */
bool archive_folders_parse_name(const char *url, Bucket *bucket);

/* Visits the tenant's files in every folder, recorded or not. */
Status archive_folders_each_file(Table *table, const Cell *tenant, UrlVisitor *visit, void *context,
                                 Error *error);

Status archive_folders_has_any(Table *table, bool *has_any, Error *error);

typedef struct Folders {
    const char **urls;
    size_t count;
} Folders;

/* For a table that is being dropped: the first removes its objects, and the second the rest. */
Status archive_folders_empty(Store *store, const char *table_id, Arena *arena, Folders *folders,
                             Error *error);
Status archive_folders_forget(Store *store, const char *table_id, Folders folders, Arena *arena,
                              Error *error);

/* Fails if one of the table's folders cannot be reached. */
Status archive_folders_check(Store *store, const char *table_id, Arena *arena, Error *error);

#endif
