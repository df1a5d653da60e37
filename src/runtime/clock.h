/* The steady clock, for deadlines and leases, and the wall clock, for write times. */
#ifndef PAIL_RUNTIME_CLOCK_H
#define PAIL_RUNTIME_CLOCK_H

#include <stdint.h>

/* A reading of the steady clock, or a span of it, in milliseconds. */
typedef int64_t Millis;

#define MILLIS_FOREVER INT64_MAX

enum { MICROS_PER_MILLI = 1000, MICROS_PER_SECOND = 1000000 };

/* Keeps counting while the machine is suspended, and never jumps. */
Millis clock_steady(void);

/* The steady clock's reading after `span`, which may be MILLIS_FOREVER. */
Millis clock_after(Millis span);

/* Microseconds since 1970. */
int64_t clock_wall_micros(void);

static inline int64_t clock_wall_millis(void)
{
    return clock_wall_micros() / MICROS_PER_MILLI;
}

/* A write time: the wall clock in microseconds, never the same twice in one process. */
int64_t clock_write_time(void);

#endif
