/*
 * Converts between days and dates of the proleptic Gregorian calendar, in UTC, over the whole range
 * of a CQL timestamp. Unlike gmtime_r and timegm, it takes no lock and ignores the time zone.
 */
#ifndef PAIL_RUNTIME_CALENDAR_H
#define PAIL_RUNTIME_CALENDAR_H

#include "runtime/bytes.h"

#define MILLIS_PER_SECOND INT64_C(1000)
#define MILLIS_PER_MINUTE INT64_C(60000)
#define MILLIS_PER_HOUR INT64_C(3600000)
#define MILLIS_PER_DAY INT64_C(86400000)
#define NANOS_PER_MILLI INT64_C(1000000)
#define NANOS_PER_SECOND INT64_C(1000000000)
#define NANOS_PER_DAY (MILLIS_PER_DAY * NANOS_PER_MILLI)

/* Nanoseconds since 1970: a time exactly as a user gave it. */
typedef Int128 Moment;

typedef struct Date {
    int64_t year;
    int month; /* from 1 */
    int day;   /* from 1 */
} Date;

typedef struct IsoWeek {
    int64_t year;
    int week;
} IsoWeek;

/* Days count from 1970-01-01. */
int64_t calendar_days(Date date);
Date calendar_date(int64_t days);
bool calendar_has(Date date);
int64_t calendar_monday(int64_t days);
IsoWeek calendar_iso_week(int64_t days);

/* Division that rounds down or up, also below zero. The divisor must be positive. */
static inline int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t remainder_up(int64_t value, int64_t divisor)
{
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

static inline Int128 wide_divide_down(Int128 value, Int128 divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline Int128 wide_divide_up(Int128 value, Int128 divisor)
{
    return value / divisor + (value % divisor > 0);
}

#endif
