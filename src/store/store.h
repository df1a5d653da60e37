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

#include "cql/parser/ddl_type.h"
#include "cql/protocol/query.h"
#include "store/key_range.h"

typedef struct Store Store;

/* Some rows of one partition. */
typedef struct Slice {
    const Schema *relation;
    const Cell *partition;
    KeyRange range;
} Slice;

/* CQL that only a cluster can evaluate, with the values of its markers. */
typedef struct Clause {
    Bytes text;
    const Cell *values;
    size_t value_count;
} Clause;

/* What a selector asks of a row, for rows that the database does not hold. */
typedef enum PickKind {
    PICK_OTHER,
    PICK_VALUE,
    PICK_TTL,
    PICK_NESTED_TTL, /* a TTL inside something else */
} PickKind;

typedef struct Pick {
    PickKind kind;
    size_t column; /* its index in the row, for a value or a TTL */
} Pick;

/* With this, a row is its clustering key and then the selectors' cells. Only on a cluster. */
typedef struct Projection {
    Clause selectors; /* each after a comma */
    size_t selector_count;
    Pick *picks;        /* one for each selector */
    Clause filter;      /* conditions on columns outside the key, each after AND */
    const Schema *view; /* may be NULL: answers the filter in place of `viewed` */
    const Schema *viewed;
} Projection;

typedef struct Scan {
    Slice slice;
    bool reverse;
    size_t limit;
    Consistency consistency;
    bool stamped;                 /* with write times and TTLs: see stamped_row.h */
    const Projection *projection; /* NULL for whole rows */
} Scan;

/* A page may be shorter than was asked. If `more` is set, it has at least one row. */
typedef struct Page {
    Row *rows;
    size_t count;
    bool more; /* there may be rows after these */
} Page;

enum { TTL_DEFAULT = -1, TTL_NONE = 0, LONGEST_TTL = 20 * 365 * 86400 /* the database's */ };

typedef enum OperationKind {
    OPERATION_INSERT,  /* the clause has the values of `columns`, each after a comma */
    OPERATION_UPDATE,  /* the clause is what follows SET */
    OPERATION_FOREIGN, /* the clause is a whole statement, on a table that is not pail's */
    OPERATION_CLEAR,   /* the clause is what stands between DELETE and FROM */
    OPERATION_DELETE,  /* of the rows in `range` */
} OperationKind;

/* What an application's statement does to a row. Only on a cluster. */
typedef struct Operation {
    OperationKind kind;
    Clause clause;
    Bytes columns; /* outside the key, each after a comma */
    KeyRange range;
} Operation;

/* An INSERT. A null cell deletes the value, and an unset one leaves it. */
typedef struct Write {
    const Cell *partition; /* neighbours that share this pointer travel together */
    Row row;
    int64_t timestamp;
    int32_t ttl;
    const Operation *operation; /* for `apply`, which takes only the key from the row */
} Write;

static inline bool write_deletes(const Write *write)
{
    return write->operation != NULL && write->operation->kind >= OPERATION_CLEAR;
}

typedef struct PlacedWrite {
    const Schema *relation; /* NULL for a foreign operation */
    Write write;
    const Schema *table; /* if not NULL: its writes of one tenant are atomic, in any partitions */
} PlacedWrite;

/* Writes with operations, on any relations. */
typedef struct WriteBatch {
    PlacedWrite *items; /* the store may change their order */
    size_t count;
    bool is_atomic; /* otherwise only those of one partition are */
    Consistency consistency;
} WriteBatch;

/* What has a write time of its own: a cell, or one element of a non-frozen value. */
typedef struct StampedCell {
    size_t column; /* its index in the row */
    Cell element;  /* a set's member, a map's key, or a field's number in 2 bytes; or null */
    Cell value;    /* empty for a set's member */
    int64_t written;
    int32_t ttl;
} StampedCell;

/* An UPDATE of one cell, which leaves the row's marker alone. A null value deletes the cell. */
typedef struct CellUpdate {
    const Cell *partition;
    Row key;
    StampedCell stamped_cell;
} CellUpdate;

/* The partitions whose positions are in [from, to). An empty bound is open. */
typedef struct PartitionQuery {
    const Schema *relation;
    Bytes from; /* some that are just before it may be listed too */
    Bytes to;   /* at most 8 bytes */
    Cell resume;
    Consistency consistency;
} PartitionQuery;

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

/* What a cluster knows of one of the user's own tables. */
typedef struct TableInfo {
    const char **dependents; /* what would miss its rows, such as "the index by_user" */
    size_t dependent_count;
    const char **clients; /* the connections that are not pail's */
    size_t client_count;
    const char *clients_unknown; /* why some could not be listed, or NULL */
    uint64_t estimated_bytes;    /* of one replica; 0 if the database has no estimate */
} TableInfo;

/* The largest partitions of a table, as far as a cluster has noticed them. */
typedef struct LargePartitions {
    Bytes *keys; /* as the database prints them */
    size_t count;
    uint64_t largest_bytes; /* 0 if it does not say */
} LargePartitions;

typedef struct DroppedColumn {
    const char *name;
    int64_t timestamp;
} DroppedColumn;

/* What a cluster knows of a table's past. */
typedef struct TableHistory {
    const char *id; /* NULL if there is no such table */
    DroppedColumn *dropped;
    size_t dropped_count;
} TableHistory;

/* One ALTER TABLE: exactly one of these is not NULL. */
typedef struct Alteration {
    const Column *added;
    const DroppedColumn *dropped;
    const TableOption *option;
} Alteration;

typedef struct StoreOperations {
    void (*close)(Store *store);

    /* Only a cluster has these. `provide` makes sure of the keyspace and of pail's own. */
    Status (*provide)(Store *store, const char *keyspace, const char *keyspace_options,
                      Error *error);
    TypeLookup *look_up_type; /* takes the store as its context */
    Status (*describe)(Store *store, const char *keyspace, const char *name, Arena *arena,
                       Schema *schema, Error *error);
    Status (*survey)(Store *store, const Schema *relation, Arena *arena, TableInfo *table_info,
                     Error *error);
    LargePartitions (*large_partitions)(Store *store, const Schema *relation, Arena *arena);
    /* The address of its first replica. Does not yield. */
    const char *(*locate)(Store *store, const Schema *relation, const Cell *partition,
                          Arena *arena);
    uint64_t (*setbacks)(Store *store); /* timeouts so far; does not yield */
    Status (*trace)(Store *store, const Schema *relation, Arena *arena, TableHistory *history,
                    Error *error);
    Status (*alter)(Store *store, const Schema *relation, Alteration alteration, Error *error);
    Status (*truncate)(Store *store, const Schema *relation, Error *error);
    /* Each changes nothing, and fails if the database would not let pail do that to the table. */
    Status (*check_use)(Store *store, const Schema *relation, Error *error);
    Status (*check_drop)(Store *store, const Schema *relation, Error *error);
    /* The value of a term, as a type without members. */
    Status (*evaluate)(Store *store, Clause term, const Type *type, Arena *arena, Cell *value,
                       Error *error);
    /* A foreign operation is not safe to repeat. */
    Status (*apply)(Store *store, const WriteBatch *write_batch, Arena *arena, Error *error);

    Status (*has)(Store *store, const Schema *relation, bool *exists, Error *error);
    /* Neither fails if its work is already done. A table that was handed over is left as it is. */
    Status (*create)(Store *store, const Schema *relation, Error *error);
    Status (*drop)(Store *store, const Schema *relation, Error *error);

    Status (*scan)(Store *store, const Scan *scan, Arena *arena, Page *page, Error *error);
    Status (*write)(Store *store, const Schema *relation, const Write *writes, size_t count,
                    Consistency consistency, Error *error);
    Status (*update_cells)(Store *store, const Schema *relation, const CellUpdate *cell_updates,
                           size_t count, Consistency consistency, Error *error);
    /* Deletes what was written at or before `timestamp`, whenever it arrives. */
    Status (*erase)(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error);
    /* The keys of the partitions that hold rows, in the order of their positions. */
    Status (*list_partitions)(Store *store, const PartitionQuery *query, Arena *arena,
                              PartitionList *list, Error *error);
    /* Appends bytes that sort as the store keeps partitions: on a cluster, by token. */
    void (*position)(const Schema *relation, const Cell *partition, Buffer *out);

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
    bool stamps_elements;         /* each element of a non-frozen value is a cell */
    bool takes_timestamps;        /* applications choose those of their writes, so one may be old */
    bool has_notes;               /* once their relation is known to exist */
};

static inline bool store_is_cluster(const Store *store)
{
    return store->control_keyspace != NULL;
}

static inline uint64_t store_setbacks(Store *store)
{
    return store_is_cluster(store) ? store->operations->setbacks(store) : 0;
}

/* How many cells each row of the scan has. */
static inline size_t scan_row_size(const Scan *scan)
{
    const Schema *relation = scan->slice.relation;
    size_t size = schema_row_size(relation);

    if (scan->projection != NULL) {
        return relation->clustering_count + scan->projection->selector_count;
    }
    return size + (scan->stamped ? 2 * (size - relation->clustering_count + 1) : 0);
}

/* A record's value as a writer gives it, with a new version. */
ControlRecord control_record_new(Bytes key, Bytes value);

typedef Status PageVisitor(void *context, const Page *page, Error *error);

/* Scans a whole slice, `scan.limit` rows at a time. Each page lasts until its visit ends. */
Status store_scan_all(Store *store, Scan scan, PageVisitor *visit, void *context, Error *error);

typedef Status Scanner(void *scanned, const Scan *scan, Arena *arena, Page *page, Error *error);

/* The same, for something that is scanned as a store is. */
Status scan_all_with(Scanner *scanner, void *scanned, Scan scan, PageVisitor *visit, void *context,
                     Error *error);

typedef Status ControlVisitor(void *context, const ControlRecord *record, Error *error);

Status store_control_each(Store *store, const char *scope, ControlVisitor *visit, void *context,
                          Error *error);

/* Puts a write, with an operation or without, into the slice's partition, at quorum. May yield. */
Status store_write_one(Store *store, const Slice *slice, Write write, Arena *arena, Error *error);

#endif
