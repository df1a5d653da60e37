/* Reads dates and times as people and programs write them. It never guesses. */
#ifndef PAIL_CQL_TEXT_TIME_PARSE_H
#define PAIL_CQL_TEXT_TIME_PARSE_H

#include "cql/text/time_zone.h"
#include "runtime/calendar.h"

/* A zeroed TimeSyntax reads the usual spellings, in UTC. */
typedef struct TimeSyntax {
    const char *format; /* strptime's, with %f; or epoch-s, epoch-ms, epoch-us, epoch-ns, excel */
    TimeZone zone;
} TimeSyntax;

Status time_format_check(const char *format, Error *error);

Status moment_parse(Bytes text, const TimeSyntax *syntax, Moment *moment, Error *error);

/* A day as it is written, whatever the zone. A time of day other than midnight is refused. */
Status date_parse(Bytes text, const TimeSyntax *syntax, int64_t *days, Error *error);

bool time_of_day_parse(Bytes text, int64_t *nanos);

#endif
