/*
 * A relation in SQLite is two tables. NAME holds a record under each key, which is the partition
 * key's cells and then the clustering key's sort key. NAME_deletes holds its tombstones.
 */
#ifndef PAIL_STORE_SQLITE_TABLES_H
#define PAIL_STORE_SQLITE_TABLES_H

#include "store/sqlite/database.h"

/* RowStore's operations; row_store.h has their contracts. */
Status sqlite_create(Store *store, const Schema *relation, Error *error);
Status sqlite_drop(Store *store, const Schema *relation, Error *error);
Status sqlite_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error);
Status sqlite_list_partitions(Store *store, const PartitionQuery *query, Arena *arena,
                              PartitionList *list, Error *error);
void sqlite_position(const Schema *relation, const Cell *partition, Buffer *out);

/* Returns NAME, which has a suffix if the relation is handed over. Valid until the next call. */
const char *relation_table(Database *database, const Schema *relation);

/* Replaces the buffer's content with the start that all of a partition's keys share. */
void relation_start_key(const Schema *relation, const Cell *partition, Buffer *key);

/* Binds the slice's first key and its end as parameters 1 and 2. Uses `key` and `bound`. */
void relation_bind_slice(Database *database, sqlite3_stmt *statement, const Slice *slice);

#endif
