/* An open managed table. A tenant is the cells of its partition key. */
#ifndef PAIL_TABLE_TABLE_H
#define PAIL_TABLE_TABLE_H

#include "table/node.h"
#include "table/relations.h"

typedef struct RouteCache RouteCache;
typedef struct OpenedBuckets OpenedBuckets;

typedef struct Table {
    Node *node;
    Store *store;
    Arena arena;
    const char *name;
    Definition definition; /* its target and reference may change at the start of any request */
    const Schema *schema;
    Relations relations;
    TimeColumn time;
    int64_t version; /* of the control state when the definition was last read */
    RouteCache *routes;
    OpenedBuckets *opened;
} Table;

/* Fails unless the table is ready. Copies what it needs of the name. May yield. */
Status table_open(Node *node, const char *name, Table **table, Error *error);
void table_close(Table *table);

/* Like node_run, after making sure that the table is still as this node knows it. */
Status table_run(Table *table, TaskFunction *function, void *argument, Error *error);

/* The reference's index in a row. Only for a table that has one. */
size_t table_reference_index(const Table *table);

static inline Instant table_instant_of(const Table *table, Row row)
{
    return time_column_instant(&table->time, row[0]);
}

/* The tenant's cells followed by two more: the key of a data or reference partition. */
const Cell *table_partition_key(const Table *table, const Cell *tenant, Cell first, Cell second,
                                Arena *arena);
const Cell *table_data_partition(const Table *table, const Cell *tenant, const Bucket *bucket,
                                 uint32_t shard, Arena *arena);

typedef Status TenantVisitor(void *context, const Cell *tenant, Error *error);

/* Visits every tenant that may have rows, in the store's order. A tenant lasts for its visit. */
Status table_each_tenant(Table *table, TenantVisitor *visit, void *context, Error *error);

#endif
