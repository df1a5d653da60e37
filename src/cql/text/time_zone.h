/* Converts times that are written without an offset to UTC, by the zone that --timezone names. */
#ifndef PAIL_CQL_TEXT_TIME_ZONE_H
#define PAIL_CQL_TEXT_TIME_ZONE_H

#include "runtime/byte_reader.h"
#include "runtime/error.h"

/* A zeroed TimeZone is UTC. */
typedef struct TimeZone {
    const char *name; /* NULL for a fixed offset */
    int offset;       /* seconds east of UTC */
} TimeZone;

/*
 * Takes an offset such as +02:00, or an IANA name. The C library does the conversions, so a process
 * can use one named zone at a time. Borrows `name`.
 */
Status time_zone_select(const char *name, TimeZone *zone, Error *error);

/* Fails for a local time that a change of the clocks skips or repeats. Both are in seconds. */
Status time_zone_to_utc(const TimeZone *zone, int64_t local, int64_t *utc, Error *error);

/* Reads Z, UTC, GMT, +02, +0200 or +02:00, if one is next. A malformed one fails the reader. */
bool time_zone_read_offset(Reader *reader, int *offset);

#endif
