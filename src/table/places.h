/*
 * The folders that a table has archived into, and the names of its files there. All calls may
 * yield, and results live in the arena.
 */
#ifndef PAIL_TABLE_PLACES_H
#define PAIL_TABLE_PLACES_H

#include "archive/vault.h"
#include "table/table.h"

typedef struct ColdBucket {
    Table *table;
    const Cell *tenant;
    Bucket bucket;
} ColdBucket;

/* Readies the table's own folder in the vault, and gives the number that stands for that. */
Status places_add(Table *table, const char *url, int64_t *place, Error *error);

/* A stem that nobody else gets. */
Status places_new_stem(const ColdBucket *cold, int64_t place, Arena *arena, const char **stem,
                       Error *error);

/* Sets the bucket's generation and start. False for a file that has no stem. Does not yield. */
bool places_parse_name(const char *url, Bucket *bucket);

/* Visits the tenant's files in every place, recorded or not. */
Status places_each_file(Table *table, const Cell *tenant, UrlVisitor *visit, void *context,
                        Error *error);

Status places_has_any(Table *table, bool *has_any, Error *error);

typedef struct Folders {
    const char **urls;
    size_t count;
} Folders;

/* For a table that is being dropped: the first removes its objects, and the second the rest. */
Status places_empty(Store *store, const char *table_id, Arena *arena, Folders *folders,
                    Error *error);
Status places_forget(Store *store, const char *table_id, Folders folders, Arena *arena,
                     Error *error);

/* Fails if one of the table's places is away. */
Status places_check(Store *store, const char *table_id, Arena *arena, Error *error);

#endif
