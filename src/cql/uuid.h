/* Makes UUIDs as CQL's functions do. They live in the arena. */
#ifndef PAIL_CQL_UUID_H
#define PAIL_CQL_UUID_H

#include "cql/cell.h"

/* uuid() */
Cell uuid_random(Arena *arena);

/* now(): later than any that this process has made. */
Cell uuid_now(Arena *arena);

/* minTimeuuid() and maxTimeuuid(). False for a time that no UUID can hold. */
bool uuid_bound(int64_t millis, bool is_upper, Arena *arena, Cell *uuid);

#endif
