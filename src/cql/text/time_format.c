#include "cql/text/time_format.h"

#include "runtime/calendar.h"

#include <inttypes.h>

/* Exports print a time in every row, which is too often for printf. */
static void add_digits(Buffer *out, char prefix, int64_t value, size_t width)
{
    if (prefix != '\0') {
        buffer_add_byte(out, (uint8_t)prefix);
    }

    uint8_t *digits = buffer_extend(out, width);
    uint32_t rest = (uint32_t)value;

    for (size_t i = width; i > 0; i--) {
        digits[i - 1] = (uint8_t)('0' + rest % 10);
        rest /= 10;
    }
}

void date_format(int64_t days, Buffer *out)
{
    Date date = calendar_date(days);

    if (date.year >= 0 && date.year <= 9999) {
        add_digits(out, '\0', date.year, 4);
    } else {
        buffer_printf(out, "%+05" PRId64, date.year);
    }
    add_digits(out, '-', date.month, 2);
    add_digits(out, '-', date.day, 2);
}

void time_of_day_format(int64_t nanos, Buffer *out)
{
    int64_t seconds = nanos / NANOS_PER_SECOND;
    int64_t fraction = nanos % NANOS_PER_SECOND;
    size_t decimals = 9;

    add_digits(out, '\0', seconds / 3600, 2);
    add_digits(out, ':', seconds / 60 % 60, 2);
    add_digits(out, ':', seconds % 60, 2);
    if (fraction == 0) {
        return;
    }
    for (; fraction % 1000 == 0; fraction /= 1000) {
        decimals -= 3;
    }
    add_digits(out, '.', fraction, decimals);
}

void timestamp_format(int64_t millis, Buffer *out)
{
    date_format(divide_down(millis, MILLIS_PER_DAY), out);
    buffer_add_byte(out, 'T');
    time_of_day_format(remainder_up(millis, MILLIS_PER_DAY) * NANOS_PER_MILLI, out);
    buffer_add_byte(out, 'Z');
}
