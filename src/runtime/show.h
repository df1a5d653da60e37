/* Formats counts, sizes, durations and users' text for people to read. */
#ifndef PAIL_RUNTIME_SHOW_H
#define PAIL_RUNTIME_SHOW_H

#include "runtime/arena.h"
#include "runtime/clock.h"

typedef struct Shown {
    char text[48];
} Shown;

/* 129,626 and 18.4 MB. */
Shown show_count(uint64_t count);
Shown show_bytes(uint64_t bytes);

/* "1 row" and "2 rows". */
Shown show_counted(uint64_t count, const char *noun);

/* 45s, 12m, 24h and 3d, rounded. */
Shown show_duration(Millis span);

/* Escapes the control characters in a user's text, so that it is safe in pail's output. */
const char *show_printable(Bytes text, Arena *arena);

#endif
