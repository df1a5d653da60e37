/* Counts, sizes and lengths of time, as people type them. */
#ifndef PAIL_RUNTIME_UNITS_H
#define PAIL_RUNTIME_UNITS_H

#include "runtime/clock.h"

#include <stdbool.h>

/* Digits alone. False if the text is none, or out of range. */
bool units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count);

/* Such as 100MB and 64MiB; 500ms, 24h and 0. False if the text is none. */
bool units_parse_size(const char *text, uint64_t *bytes);
bool units_parse_duration(const char *text, Millis *span);

#endif
