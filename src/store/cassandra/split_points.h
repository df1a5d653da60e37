/* Values of any key type to cut a range at. An ordinal is a string of bytes that stands for one. */
#ifndef PAIL_STORE_CASSANDRA_SPLIT_POINTS_H
#define PAIL_STORE_CASSANDRA_SPLIT_POINTS_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

/*
 * A valid value, which is no smaller for a later ordinal; or null if the type has none so high.
 * Every value has an ordinal, but for numbers beyond 128 bits or 18 decimal places, and values of
 * several members, which are told apart only by their first.
 */
Cell ordinal_value(const Type *type, Bytes ordinal, Arena *arena);

#endif
