/* Lists a tenant's partitions with their exact sizes, by reading every row. */
#ifndef PAIL_ROWS_READ_PARTITION_SIZES_H
#define PAIL_ROWS_READ_PARTITION_SIZES_H

#include "table/table.h"

typedef struct PartitionSize {
    Label bucket;
    int64_t part;
    Location location;
    Size size; /* the bytes are those of the rows' values, without the tenant */
} PartitionSize;

typedef Status PartitionVisitor(void *context, const Cell *tenant, const PartitionSize *partition,
                                Error *error);

/* Visits the partitions that hold live rows, the oldest first. May yield. */
Status partition_sizes_each(Table *table, const Cell *tenant, PartitionVisitor *visit,
                            void *context, Error *error);

#endif
