/* What the files of the cluster store share. store.h has the contracts of the operations. */
#ifndef PAIL_STORE_CASSANDRA_CASSANDRA_H
#define PAIL_STORE_CASSANDRA_CASSANDRA_H

#include "cql/driver/driver.h"
#include "store/store.h"

/* The most that one batch carries. */
enum { BATCH_ROWS = 200, BATCH_BYTES = 128 * KIB };

typedef struct CassandraStore {
    Store store;
    Driver *driver;
    const char *role;       /* NULL without a login */
    bool has_control_table; /* once it is known to exist */
} CassandraStore;

static inline CassandraStore *cassandra_of(Store *store)
{
    return (CassandraStore *)store;
}

/* schema.c */
Status cassandra_provide(Store *store, const char *keyspace, const char *keyspace_options,
                         Error *error);
Status cassandra_has(Store *store, const Schema *relation, bool *exists, Error *error);
Status cassandra_look_up_type(void *store, const char *keyspace, const char *name, Arena *arena,
                              const char **statement, Error *error);
Status cassandra_create(Store *store, const Schema *relation, Error *error);
Status cassandra_drop(Store *store, const Schema *relation, Error *error);

/* reads.c */
Status cassandra_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error);

/*
 * Reads until a page has rows or is the last: ScyllaDB sends empty pages among tombstones. A page
 * that Cassandra fails for its size is asked for smaller.
 */
Status cassandra_read_some(Store *store, Query *query, Arena *arena, Reply *reply, Error *error);

/* partition_list.c */
Status cassandra_list_partitions(Store *store, const PartitionQuery *wanted, Arena *arena,
                                 PartitionList *list, Error *error);
const char *cassandra_locate(Store *store, const Schema *relation, const Cell *partition,
                             Arena *arena);
void cassandra_position(const Schema *relation, const Cell *partition, Buffer *out);

/* table_info.c */
Status cassandra_describe(Store *store, const char *keyspace, const char *name, Arena *arena,
                          Schema *schema, Error *error);
Status cassandra_table_info(Store *store, const Schema *relation, Arena *arena,
                            TableInfo *table_info, Error *error);

/* permissions.c */
Status cassandra_check_use(Store *store, const Schema *relation, Error *error);
Status cassandra_check_drop(Store *store, const Schema *relation, Error *error);

/* large_partitions.c */
LargePartitions cassandra_large_partitions(Store *store, const Schema *relation, Arena *arena);

/* cell_updates.c */
Status cassandra_update_cells(Store *store, const Schema *relation, const CellUpdate *cell_updates,
                              size_t count, Consistency consistency, Error *error);

/* writes.c */
Status cassandra_write(Store *store, const Schema *relation, const Write *writes, size_t count,
                       Consistency consistency, Error *error);
Status cassandra_erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                       Consistency consistency, Error *error);

/* client_writes.c */
Status cassandra_apply(Store *store, const WriteBatch *write_batch, Arena *arena, Error *error);
Status cassandra_evaluate(Store *store, Clause term, const Type *type, Arena *arena, Cell *value,
                          Error *error);

/* alter_table.c */
Status cassandra_table_history(Store *store, const Schema *relation, Arena *arena,
                               TableHistory *history, Error *error);
Status cassandra_alter(Store *store, const Schema *relation, Alteration alteration, Error *error);
Status cassandra_truncate(Store *store, const Schema *relation, Error *error);

/* control_records.c */
Schema cassandra_control_schema(const Store *store, Arena *arena);
Status cassandra_control_get(Store *store, const char *scope, Bytes key, Arena *arena,
                             ControlRecord *record, Error *error);
Status cassandra_control_scan(Store *store, const char *scope, Cell after, Arena *arena,
                              ControlPage *page, Error *error);
Status cassandra_control_swap(Store *store, const char *scope, int64_t expected,
                              const ControlRecord *record, Error *error);

#endif
