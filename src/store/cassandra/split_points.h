/*
 * Makes values of any key type at which tombstone_scan.c can cut a range. It bisects ordinals,
 * which are plain byte strings, and this file maps each ordinal to a value in the same order.
 */
#ifndef PAIL_STORE_CASSANDRA_SPLIT_POINTS_H
#define PAIL_STORE_CASSANDRA_SPLIT_POINTS_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

/*
 * Returns a valid value, which is no smaller for a later ordinal, or null if the type has none so
 * high. Every value has an ordinal, with two exceptions: numbers beyond 128 bits or 18 decimal
 * places, and values of several members, which are told apart only by their first.
 */
Cell split_point_value(const Type *type, Bytes ordinal, Arena *arena);

#endif
