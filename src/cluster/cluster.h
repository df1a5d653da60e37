/* What the files of the cluster store share. store.h has the contracts of the operations. */
#ifndef PAIL_CLUSTER_CLUSTER_H
#define PAIL_CLUSTER_CLUSTER_H

#include "cql/client.h"
#include "store/store.h"

/* The most that one batch carries. */
enum { BATCH_ROWS = 200, BATCH_BYTES = 128 * KIB };

typedef struct Cluster {
    Store store;
    Client *client;
    const char *role; /* NULL without a login */
    bool has_control_table; /* once it is known to exist */
} Cluster;

static inline Cluster *cluster_of(Store *store)
{
    return (Cluster *)store;
}

/* catalog.c */
Status cluster_provide(Store *store, const char *keyspace, const char *keyspace_options,
                       Error *error);
Status cluster_has(Store *store, const Schema *relation, bool *exists, Error *error);
Status cluster_look_up_type(void *store, const char *keyspace, const char *name, Arena *arena,
                            const char **statement, Error *error);
Status cluster_create(Store *store, const Schema *relation, Error *error);
Status cluster_drop(Store *store, const Schema *relation, Error *error);

/* reads.c */
Status cluster_scan(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error);

/*
 * Reads until a page has rows or is the last: ScyllaDB sends empty pages among tombstones. A page
 * that Cassandra fails for its size is asked for smaller.
 */
Status cluster_read_some(Store *store, Query *query, Arena *arena, Reply *reply, Error *error);

/* partitions.c */
Status cluster_list_partitions(Store *store, const PartitionQuery *wanted, Arena *arena,
                               PartitionList *list, Error *error);
const char *cluster_locate(Store *store, const Schema *relation, const Cell *partition,
                           Arena *arena);
void cluster_position(const Schema *relation, const Cell *partition, Buffer *out);

/* surroundings.c */
Status cluster_describe(Store *store, const char *keyspace, const char *name, Arena *arena,
                        Schema *schema, Error *error);
Status cluster_survey(Store *store, const Schema *relation, Arena *arena,
                      Surroundings *surroundings, Error *error);

/* rights.c */
Status cluster_check_use(Store *store, const Schema *relation, Error *error);
Status cluster_check_drop(Store *store, const Schema *relation, Error *error);

/* outliers.c */
Outliers cluster_name_outliers(Store *store, const Schema *relation, Arena *arena);

/* amendments.c */
Status cluster_amend(Store *store, const Schema *relation, const Amendment *amendments,
                     size_t count, Consistency consistency, Error *error);

/* writes.c */
Status cluster_write(Store *store, const Schema *relation, const Write *writes, size_t count,
                     Consistency consistency, Error *error);
Status cluster_erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                     Consistency consistency, Error *error);

/* operations.c */
Status cluster_apply(Store *store, const Bundle *bundle, Arena *arena, Error *error);
Status cluster_evaluate(Store *store, Clause term, const Type *type, Arena *arena, Cell *value,
                        Error *error);

/* alterations.c */
Status cluster_trace(Store *store, const Schema *relation, Arena *arena, Lineage *lineage,
                     Error *error);
Status cluster_alter(Store *store, const Schema *relation, Alteration alteration, Error *error);
Status cluster_truncate(Store *store, const Schema *relation, Error *error);

/* control.c */
Schema cluster_control_schema(const Store *store, Arena *arena);
Status cluster_control_get(Store *store, const char *scope, Bytes key, Arena *arena,
                           ControlRecord *record, Error *error);
Status cluster_control_scan(Store *store, const char *scope, Cell after, Arena *arena,
                            ControlPage *page, Error *error);
Status cluster_control_swap(Store *store, const char *scope, int64_t expected,
                            const ControlRecord *record, Error *error);

#endif
