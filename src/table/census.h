/* Counts what each partition of a tenant holds, by reading it. */
#ifndef PAIL_TABLE_CENSUS_H
#define PAIL_TABLE_CENSUS_H

#include "table/table.h"

typedef struct PartitionSize {
    Label bucket;
    int64_t part;
    Home home;
    Size size; /* the bytes are those of the rows' values, without the tenant */
} PartitionSize;

typedef Status PartitionVisitor(void *context, const Cell *tenant, const PartitionSize *partition,
                                Error *error);

/* Visits the partitions that hold live rows, the oldest first. May yield. */
Status census_take(Table *table, const Cell *tenant, PartitionVisitor *visit, void *context,
                   Error *error);

#endif
