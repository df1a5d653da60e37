/* Computes Murmur3Partitioner's token of a partition key, to route queries and order partitions. */
#ifndef PAIL_CQL_TYPES_TOKEN_H
#define PAIL_CQL_TYPES_TOKEN_H

#include "cql/types/cell.h"

/* Appends the key as the database holds it. Keys that share a token are in this order. */
void partition_key_join(const Cell *key, size_t count, Buffer *out);

int64_t token_of_partition(const Cell *key, size_t count);

/* A token's position is eight bytes that sort as tokens do. A shorter one is padded with zeros. */
void token_add_position(int64_t token, Buffer *out);
int64_t token_at_position(Bytes position);

/* The size of the key as the database holds it. */
size_t partition_key_size(const Cell *key, size_t count);

#endif
