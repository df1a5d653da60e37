#include "cql/text/duration.h"

#include "cql/types/members.h"
#include "cql/types/number.h"
#include "runtime/calendar.h"

#include <ctype.h>
#include <inttypes.h>

/* A duration is three signed numbers, which do not convert into one another. */
typedef enum Field { FIELD_MONTHS, FIELD_DAYS, FIELD_NANOS, FIELD_COUNT } Field;

typedef struct Unit {
    const char *name;
    const char *iso_name;
    Field field;
    int64_t size;
    bool printed;
} Unit;

static const Unit units[] = {
    {"y", "y", FIELD_MONTHS, 12, true},
    {"mo", "m", FIELD_MONTHS, 1, true},
    {"w", "w", FIELD_DAYS, 7, false},
    {"d", "d", FIELD_DAYS, 1, true},
    {"h", "h", FIELD_NANOS, 3600 * NANOS_PER_SECOND, true},
    {"m", "m", FIELD_NANOS, 60 * NANOS_PER_SECOND, true},
    {"s", "s", FIELD_NANOS, NANOS_PER_SECOND, true},
    {"ms", "ms", FIELD_NANOS, NANOS_PER_MILLI, true},
    {"us", "us", FIELD_NANOS, 1000, true},
    {"ns", "ns", FIELD_NANOS, 1, true},
};

static bool is_unit_letter(uint8_t byte)
{
    return isalpha(byte) && tolower(byte) != 't';
}

static const Unit *find_unit(Bytes name, bool iso, bool after_t)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const Unit *unit = &units[i];
        bool in_place = !iso || after_t == (unit->field == FIELD_NANOS);

        if (in_place && bytes_are_word(name, iso ? unit->iso_name : unit->name)) {
            return unit;
        }
    }
    return NULL;
}

bool duration_parse(Bytes text, Buffer *out)
{
    Reader reader = reader_of(text);
    bool negative = reader_accept(&reader, '-');
    bool iso = reader_accept(&reader, 'P');
    bool after_t = false;
    Int128 fields[FIELD_COUNT] = {0};

    do {
        after_t |= iso && reader_accept(&reader, 'T');
        Bytes digits = reader_take_while(&reader, byte_is_digit);
        const Unit *unit = find_unit(reader_take_while(&reader, is_unit_letter), iso, after_t);

        if (unit == NULL || digits.size == 0 || digits.size > strlen("9223372036854775807")) {
            return false;
        }
        fields[unit->field] += digits_value(digits) * unit->size;
        if (fields[unit->field] - negative > (unit->field == FIELD_NANOS ? INT64_MAX : INT32_MAX)) {
            return false;
        }
    } while (reader.rest.size > 0);

    for (Field field = 0; field < FIELD_COUNT; field++) {
        /* Zigzag: 0, -1, 1, -2 are stored as 0, 1, 2, 3. */
        vint_write(out, (uint64_t)(fields[field] * 2 - (negative && fields[field] > 0)));
    }
    return true;
}

bool duration_format(Bytes value, Buffer *out)
{
    Reader reader = reader_of(value);
    uint64_t fields[FIELD_COUNT];
    bool negative = false;
    size_t start = out->size;

    for (Field field = 0; field < FIELD_COUNT; field++) {
        uint64_t zigzag = vint_read(&reader);

        negative |= zigzag & 1;
        fields[field] = (zigzag >> 1) + (zigzag & 1);
    }
    buffer_add_string(out, negative ? "-" : "");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const Unit *unit = &units[i];
        uint64_t count = fields[unit->field] / (uint64_t)unit->size;

        if (unit->printed && count > 0) {
            buffer_printf(out, "%" PRIu64 "%s", count, unit->name);
            fields[unit->field] %= (uint64_t)unit->size;
        }
    }
    buffer_add_string(out, out->size == start ? "0s" : "");
    return reader_done(&reader);
}
