#include "cql/text/time_zone.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { SECONDS_PER_DAY = 86400 };

static bool accept_word(Reader *reader, const char *word)
{
    size_t size = strlen(word);
    bool found =
        reader->rest.size >= size && bytes_are_word(bytes_of(reader->rest.data, size), word);

    reader_take(reader, found ? size : 0);
    return found;
}

static int read_two_digits(Reader *reader, int highest)
{
    uint8_t tens = (uint8_t)reader_integer(reader, 1);
    uint8_t ones = (uint8_t)reader_integer(reader, 1);
    int value = (tens - '0') * 10 + (ones - '0');

    if (!byte_is_digit(tens) || !byte_is_digit(ones) || value > highest) {
        reader_fail(reader);
        return 0;
    }
    return value;
}

bool time_zone_read_offset(Reader *reader, int *offset)
{
    bool named =
        accept_word(reader, "z") || accept_word(reader, "utc") || accept_word(reader, "gmt");
    bool negative = reader_accept(reader, '-');

    *offset = 0;
    if (!negative && !reader_accept(reader, '+')) {
        return named;
    }
    *offset = read_two_digits(reader, 23) * 3600;
    if (reader_accept(reader, ':') || byte_is_digit(reader_peek(reader))) {
        *offset += read_two_digits(reader, 59) * 60;
    }
    *offset *= negative ? -1 : 1;
    return true;
}

Status time_zone_select(const char *name, TimeZone *zone, Error *error)
{
    Reader reader = reader_of(bytes_of_string(name));
    char path[PATH_MAX];
    struct stat file;

    *zone = (TimeZone){0};
    if (time_zone_read_offset(&reader, &zone->offset) && reader_done(&reader)) {
        return STATUS_OK;
    }

    /* The C library takes an unknown name for UTC without a word. */
    snprintf(path, sizeof path, "/usr/share/zoneinfo/%s", name);
    if (strchr(name, '.') != NULL || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) {
        return MISUSE(error,
                      "unknown time zone '%s': give a name such as Europe/Brussels, or an "
                      "offset such as +02:00",
                      name);
    }
    setenv("TZ", path, 1);
    tzset();
    zone->name = name;
    return STATUS_OK;
}

static int64_t offset_at(time_t utc)
{
    struct tm local = {0};

    localtime_r(&utc, &local);
    return local.tm_gmtoff;
}

Status time_zone_to_utc(const TimeZone *zone, int64_t local, int64_t *utc, Error *error)
{
    if (zone->name == NULL) {
        *utc = local - zone->offset;
        return STATUS_OK;
    }

    int64_t earlier = offset_at(local - SECONDS_PER_DAY);
    int64_t later = offset_at(local + SECONDS_PER_DAY);

    *utc = local - earlier;
    if (earlier == later) {
        return STATUS_OK;
    }

    bool earlier_fits = offset_at(local - earlier) == earlier;
    bool later_fits = offset_at(local - later) == later;

    if (earlier_fits == later_fits) {
        return FAIL(error, "%s in %s, as the clocks change: write it with its offset",
                    earlier_fits ? "happens twice" : "never happens", zone->name);
    }
    *utc = local - (earlier_fits ? earlier : later);
    return STATUS_OK;
}
