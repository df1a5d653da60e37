/* Prints dates and times as ISO 8601, in UTC. */
#ifndef PAIL_CQL_TEXT_TIME_FORMAT_H
#define PAIL_CQL_TEXT_TIME_FORMAT_H

#include "runtime/buffer.h"

/* Days since 1970. A year outside 0 to 9999 gets a sign. */
void date_format(int64_t days, Buffer *out);

/* Nanoseconds since midnight, with 0, 3, 6 or 9 decimals. */
void time_of_day_format(int64_t nanos, Buffer *out);

/* Milliseconds since 1970. */
void timestamp_format(int64_t millis, Buffer *out);

#endif
