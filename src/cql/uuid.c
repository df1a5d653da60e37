#include "cql/uuid.h"

#include "cql/type.h"
#include "runtime/clock.h"

#include <openssl/rand.h>

enum { AT_VERSION = 6, AT_VARIANT = 8, TICKS_PER_MICRO = 10, TICKS_PER_MILLI = 10000 };

/* A timeuuid counts ticks from 1582-10-15, in 60 bits. */
#define MILLIS_BEFORE_1970 INT64_C(12219292800000)
#define MILLIS_END ((INT64_C(1) << 60) / TICKS_PER_MILLI - MILLIS_BEFORE_1970)

static uint8_t *new_random(Arena *arena)
{
    uint8_t *uuid = arena_allocate(arena, UUID_SIZE);

    if (RAND_bytes(uuid, UUID_SIZE) != 1) {
        abort();
    }
    uuid[AT_VERSION] = (uuid[AT_VERSION] & 0x0f) | 0x40;
    uuid[AT_VARIANT] = (uuid[AT_VARIANT] & 0x3f) | 0x80;
    return uuid;
}

static Cell with_time(uint8_t *uuid, int64_t ticks_since_1970)
{
    uint64_t ticks = (uint64_t)(ticks_since_1970 + MILLIS_BEFORE_1970 * TICKS_PER_MILLI);

    big_endian_store(uuid, 4, ticks);
    big_endian_store(uuid + 4, 2, ticks >> 32);
    big_endian_store(uuid + AT_VERSION, 2, ticks >> 48 | 0x1000);
    return bytes_of(uuid, UUID_SIZE);
}

Cell uuid_random(Arena *arena)
{
    return bytes_of(new_random(arena), UUID_SIZE);
}

Cell uuid_now(Arena *arena)
{
    return with_time(new_random(arena), clock_write_time() * TICKS_PER_MICRO);
}

bool uuid_bound(int64_t millis, bool is_upper, Arena *arena, Cell *uuid)
{
    if (millis < -MILLIS_BEFORE_1970 || millis >= MILLIS_END) {
        return false;
    }

    /* The last bytes compare as signed. */
    uint8_t *bytes = memset(arena_allocate(arena, UUID_SIZE), is_upper ? 0x7f : 0x80, UUID_SIZE);

    *uuid = with_time(bytes, millis * TICKS_PER_MILLI + (is_upper ? TICKS_PER_MILLI - 1 : 0));
    return true;
}
