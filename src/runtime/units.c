#include "runtime/units.h"

#include "runtime/bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

typedef struct Unit {
    const char *suffix;
    double size;
} Unit;

static const Unit size_units[] = {
    {"", 1},      {"B", 1},         {"kB", 1e3},      {"MB", 1e6},      {"GB", 1e9},
    {"TB", 1e12}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"k", 1e3},
    {"M", 1e6},   {"G", 1e9},       {NULL, 0},
};

static const Unit time_units[] = {
    {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}, {NULL, 0},
};

static bool parse_with_unit(const char *text, const Unit *units, uint64_t *amount)
{
    static const double largest = 1e15;
    char *suffix;
    double number = strtod(text, &suffix);

    for (suffix += *suffix == ' '; units->suffix != NULL; units++) {
        double total = number * units->size;

        if (strcasecmp(suffix, units->suffix) == 0 && total >= 1 && total <= largest) {
            *amount = (uint64_t)(total + 0.5);
            return true;
        }
    }
    return false;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
    return parse_with_unit(text, size_units, bytes);
}

bool units_parse_duration(const char *text, Millis *span)
{
    uint64_t millis = 0;
    bool is_zero = false;

    for (const Unit *unit = time_units; text[0] == '0' && unit->suffix != NULL; unit++) {
        is_zero |= text[1] == '\0' || strcasecmp(text + 1, unit->suffix) == 0;
    }
    if (!is_zero && !parse_with_unit(text, time_units, &millis)) {
        return false;
    }
    *span = (Millis)millis;
    return true;
}

bool units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count)
{
    char *end;

    errno = 0;
    *count = strtoull(text, &end, 10);
    return byte_is_digit((uint8_t)text[0]) && *end == '\0' && errno == 0 && *count >= least &&
           *count <= most;
}
