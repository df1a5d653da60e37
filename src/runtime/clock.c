#include "runtime/clock.h"

#include <stdatomic.h>
#include <time.h>

static int64_t read_micros(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

Millis clock_steady(void)
{
    return read_micros(CLOCK_BOOTTIME) / 1000;
}

Millis clock_after(Millis span)
{
    Millis deadline;

    return __builtin_add_overflow(clock_steady(), span, &deadline) ? MILLIS_FOREVER : deadline;
}

int64_t clock_wall_micros(void)
{
    return read_micros(CLOCK_REALTIME);
}

int64_t clock_write_time(void)
{
    static _Atomic int64_t latest;
    int64_t now = clock_wall_micros();
    int64_t previous = atomic_load(&latest);
    int64_t next;

    do {
        next = now > previous ? now : previous + 1;
    } while (!atomic_compare_exchange_weak(&latest, &previous, next));
    return next;
}
