#include "cql/types/uuid.h"

#include "cql/types/type.h"
#include "runtime/clock.h"

#include <openssl/rand.h>

enum { AT_VERSION = 6, AT_VARIANT = 8, TICKS_PER_MICRO = 10 };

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

static Cell with_time(uint8_t *uuid, uint64_t ticks)
{
    big_endian_store(uuid, 4, ticks);
    big_endian_store(uuid + 4, 2, ticks >> 32);
    big_endian_store(uuid + AT_VERSION, 2, ticks >> 48 | 0x1000);
    return bytes_of(uuid, UUID_SIZE);
}

uint64_t uuid_ticks(const uint8_t *uuid)
{
    uint64_t low = big_endian_load(uuid, 4);
    uint64_t middle = big_endian_load(uuid + 4, 2);
    uint64_t high = big_endian_load(uuid + AT_VERSION, 2) & 0x0fff;

    return high << 48 | middle << 32 | low;
}

/* The last bytes compare as signed. */
Cell uuid_at_edge(uint64_t ticks, bool is_last, Arena *arena)
{
    return with_time(memset(arena_allocate(arena, UUID_SIZE), is_last ? 0x7f : 0x80, UUID_SIZE),
                     ticks);
}

Cell uuid_random(Arena *arena)
{
    return bytes_of(new_random(arena), UUID_SIZE);
}

Cell uuid_now(Arena *arena)
{
    int64_t ticks = TICKS_BEFORE_1970 + clock_write_time() * TICKS_PER_MICRO;

    return with_time(new_random(arena), (uint64_t)ticks);
}

bool uuid_bound(int64_t millis, bool is_upper, Arena *arena, Cell *uuid)
{
    int64_t first = -TICKS_BEFORE_1970 / TICKS_PER_MILLI;

    if (millis < first || millis >= first + TICKS_END / TICKS_PER_MILLI) {
        return false;
    }

    int64_t ticks = (millis - first) * TICKS_PER_MILLI + (is_upper ? TICKS_PER_MILLI - 1 : 0);

    *uuid = uuid_at_edge((uint64_t)ticks, is_upper, arena);
    return true;
}
