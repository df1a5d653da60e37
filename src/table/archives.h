/*
 * What the store knows of a table's archives: the object of each archived bucket. An object
 * never changes. All calls may yield, and results live in the arena.
 */
#ifndef PAIL_TABLE_ARCHIVES_H
#define PAIL_TABLE_ARCHIVES_H

#include "archive/library.h"
#include "table/places.h"

typedef struct Archived {
    Object object; /* its stem is NULL if the bucket has none */
    int64_t place;
} Archived;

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

/* For a table that is being dropped: every file and record. */
Status archives_remove_all(Store *store, const char *table_id, Arena *arena, Error *error);

#endif
