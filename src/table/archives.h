/*
 * What the store knows of a table's archives: the places that it has used, and the object of each
 * archived bucket. An object never changes. All calls may yield, and results live in the arena.
 */
#ifndef PAIL_TABLE_ARCHIVES_H
#define PAIL_TABLE_ARCHIVES_H

#include "archive/library.h"
#include "archive/vault.h"
#include "table/table.h"

typedef struct ColdBucket {
    Table *table;
    const Cell *tenant;
    Bucket bucket;
} ColdBucket;

typedef struct Archived {
    Object object; /* its stem is NULL if the bucket has none */
    int64_t place;
} Archived;

/* Readies the table's own folder in the vault, and gives the number that stands for that. */
Status archives_add_place(Table *table, const char *url, int64_t *place, Error *error);

/* A stem that nobody else gets. */
Status archives_new_stem(const ColdBucket *cold, int64_t place, Arena *arena, const char **stem,
                         Error *error);

/* Sets the bucket's generation and start. False for a file that has no stem. Does not yield. */
bool archives_parse_name(const char *url, Bucket *bucket);

/* The record of a stored object, which takes effect when it is entered. Does not yield. */
Bytes archives_draft(const ColdBucket *cold, const Archived *archived, Arena *arena);

/* Entering it again changes nothing. */
Status archives_enter(Table *table, Bytes draft, Error *error);

Status archives_find(const ColdBucket *cold, Arena *arena, Archived *archived, Error *error);

/* The record, and then the object. Only for a bucket that no layout will ever use again. */
Status archives_remove(const ColdBucket *cold, Error *error);

/* Whether the file belongs to the bucket's object, and no truncation has voided that. */
Status archives_is_recorded(const ColdBucket *cold, const char *url, Arena *arena,
                            bool *is_recorded, Error *error);

/* Visits the tenant's files in every place, recorded or not. */
Status archives_each_file(Table *table, const Cell *tenant, UrlVisitor *visit, void *context,
                          Error *error);

Status archives_has_places(Table *table, bool *has_any, Error *error);

/* For a table that is being dropped: every file and record. */
Status archives_remove_all(Store *store, const char *table_id, Error *error);

#endif
