/* Where Murmur3Partitioner puts a partition on the ring. */
#ifndef PAIL_CQL_TOKEN_H
#define PAIL_CQL_TOKEN_H

#include "cql/cell.h"

int64_t token_of_partition(const Cell *key, size_t count);

/* The size of the key as the database holds it. */
size_t partition_key_size(const Cell *key, size_t count);

#endif
