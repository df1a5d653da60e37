/* Reads the time in a timeuuid, and makes UUIDs as CQL's functions do. They live in the arena. */
#ifndef PAIL_CQL_TYPES_UUID_H
#define PAIL_CQL_TYPES_UUID_H

#include "cql/types/cell.h"

/* A timeuuid counts ticks of 100 ns from 1582-10-15, in 60 bits. */
enum { NANOS_PER_TICK = 100, TICKS_PER_MILLI = 10000 };

#define TICKS_BEFORE_1970 INT64_C(122192928000000000)
#define TICKS_END (INT64_C(1) << 60)

uint64_t uuid_ticks(const uint8_t *uuid);

/* The first or last timeuuid of a tick. */
Cell uuid_at_edge(uint64_t ticks, bool is_last, Arena *arena);

/* uuid() */
Cell uuid_random(Arena *arena);

/* now(): later than any that this process has made. */
Cell uuid_now(Arena *arena);

/* minTimeuuid() and maxTimeuuid(). False for a time that no UUID can hold. */
bool uuid_bound(int64_t millis, bool is_upper, Arena *arena, Cell *uuid);

#endif
