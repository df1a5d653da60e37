/* Parses the counts, sizes and durations that people type in options and parameters. */
#ifndef PAIL_RUNTIME_UNITS_H
#define PAIL_RUNTIME_UNITS_H

#include "runtime/clock.h"

#include <stdbool.h>

/* Accepts only digits. False for other text, or a count out of range. */
bool units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count);

/* Accept sizes such as 100MB and 64MiB, and durations such as 500ms, 24h and 0. */
bool units_parse_size(const char *text, uint64_t *bytes);
bool units_parse_duration(const char *text, Millis *span);

#endif
