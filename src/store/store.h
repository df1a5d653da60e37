/*
 * What pail needs from a database. A store holds relations, which are partitions of ordered rows
 * with Cassandra's rules for write times, TTLs and tombstones, and control records, which change
 * by compare-and-set. It knows nothing of tenants or buckets: data, directories and references
 * are all relations to it.
 *
 * Every operation may yield, and is safe to repeat after a failure. Results live in the arena.
 */
#ifndef PAIL_STORE_STORE_H
#define PAIL_STORE_STORE_H

#include "cql/ddl_type.h"
#include "cql/query.h"
#include "store/key_range.h"

typedef struct Store Store;

/* Some rows of one partition. */
typedef struct Slice {
    const Schema *relation;
    const Cell *partition;
    KeyRange range;
} Slice;

typedef struct Scan {
    Slice slice;
    bool reverse;
    size_t limit;
    Consistency consistency;
} Scan;

/* A page may be shorter than was asked. If `more` is set, it has at least one row. */
typedef struct Page {
    Row *rows;
    size_t count;
    bool more; /* there may be rows after these */
} Page;

enum { TTL_DEFAULT = -1, TTL_NONE = 0 };

/* An INSERT. A null cell deletes the value, and an unset one leaves it. */
typedef struct Write {
    const Cell *partition; /* neighbours that share this pointer travel together */
    Row row;
    int64_t timestamp;
    int32_t ttl;
} Write;

typedef struct PartitionList {
    Row *keys;
    size_t count;
    Cell resume; /* null at the end */
} PartitionList;

#define CONTROL_CONFLICT(error) CONFLICT(error, "another process changed it meanwhile: try again")

/* A key is never empty. A version is a random number that the writer picks; 0 is no record. */
typedef struct ControlRecord {
    Bytes key;
    int64_t version;
    Bytes value;
} ControlRecord;

typedef struct ControlPage {
    ControlRecord *records;
    size_t count; /* 0 at the end */
} ControlPage;

typedef struct StoreOperations {
    void (*close)(Store *store);

    /* Only a cluster has these three. `provide` makes sure of the keyspace and of pail's own. */
    Status (*provide)(Store *store, const char *keyspace, const char *keyspace_options,
                      Error *error);
    Status (*has)(Store *store, const Schema *relation, bool *exists, Error *error);
    TypeLookup *look_up_type; /* takes the store as its context */

    /* Neither fails if its work is already done. */
    Status (*create)(Store *store, const Schema *relation, Error *error);
    Status (*drop)(Store *store, const Schema *relation, Error *error);

    Status (*scan)(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error);
    Status (*write)(Store *store, const Schema *relation, const Write *writes, size_t count,
                    Consistency consistency, Error *error);
    /* Deletes what was written at or before `timestamp`, whenever it arrives. */
    Status (*erase)(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error);
    /* The keys of the partitions that hold rows, in the store's own order, at quorum. */
    Status (*list_partitions)(Store *store, const Schema *relation, Cell resume, Arena *arena,
                              PartitionList *list, Error *error);

    Status (*control_get)(Store *store, const char *scope, Bytes key, Arena *arena,
                          ControlRecord *record, Error *error);
    /* The next records of a scope, in key order. A null `after` starts at the first. */
    Status (*control_scan)(Store *store, const char *scope, Cell after, Arena *arena,
                           ControlPage *page, Error *error);
    /*
     * Replaces the record whose version is `expected`, or removes it if the new version is 0. A
     * STATUS_CONFLICT may hide a swap that did happen and has since been overwritten.
     */
    Status (*control_swap)(Store *store, const char *scope, int64_t expected,
                           const ControlRecord *record, Error *error);
} StoreOperations;

struct Store {
    const StoreOperations *operations;
    const char *control_keyspace; /* NULL for an embedded store, which has no keyspaces */
    size_t parallelism;           /* how many requests are worth having under way */
};

static inline bool store_is_cluster(const Store *store)
{
    return store->control_keyspace != NULL;
}

/* A record's value as a writer gives it, with a new version. */
ControlRecord control_record_new(Bytes key, Bytes value);

typedef Status PageVisitor(void *context, const Page *page, Error *error);

/* Scans a whole slice, `scan.limit` rows at a time. Each page lasts until its visit ends. */
Status store_scan_all(Store *store, Scan scan, PageVisitor *visit, void *context, Error *error);

typedef Status ControlVisitor(void *context, const ControlRecord *record, Error *error);

Status store_control_each(Store *store, const char *scope, ControlVisitor *visit, void *context,
                          Error *error);

#endif
