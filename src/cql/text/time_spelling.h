/*
 * Parses the spellings of a time that need no --time-format. Only time_parse.c uses this. Error
 * messages have no subject, because that file puts the quoted text in front of them.
 */
#ifndef PAIL_CQL_TEXT_TIME_SPELLING_H
#define PAIL_CQL_TEXT_TIME_SPELLING_H

#include "runtime/byte_reader.h"
#include "runtime/calendar.h"
#include "runtime/error.h"

/* A local day and time, and an offset if one was given. */
typedef struct LocalTime {
    int64_t days;
    int64_t nanos; /* since midnight */
    bool has_offset;
    int offset;
} LocalTime;

/* Fails for a day that the calendar lacks. */
Status local_time_set_day(LocalTime *local, Date date, Error *error);

/* Reads a date, and then a time of day and an offset if present. `local` must start zeroed. */
Status spelling_read(Bytes text, LocalTime *local, Error *error);

static inline Status spelling_refuse(Error *error)
{
    return FAIL(error, "is not a time: write it as 2026-07-08T04:15:00Z, or give --time-format");
}

/* 4, 04:15, 04:15:30.5, 041530 or 4:15 PM, in nanoseconds since midnight. */
int64_t spelling_read_clock(Reader *reader);

/* The digits after a decimal point, in billionths. Further digits round up. */
int64_t spelling_read_fraction(Reader *reader);

#endif
