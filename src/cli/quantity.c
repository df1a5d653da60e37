#include "cli/quantity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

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

Status option_count(const Arguments *arguments, Option option, uint64_t least, uint64_t most,
                    uint64_t *count, Error *error)
{
    const char *text = arguments_get(arguments, option);
    char *end;

    if (text == NULL) {
        return STATUS_OK;
    }
    errno = 0;
    *count = strtoull(text, &end, 10);
    if (!byte_is_digit((uint8_t)text[0]) || *end != '\0' || errno != 0 || *count < least ||
        *count > most) {
        return MISUSE(error, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                      option_specs[option].name, least, most, text);
    }
    return STATUS_OK;
}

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

Status option_size(const Arguments *arguments, Option option, uint64_t *bytes, Error *error)
{
    const char *text = arguments_get(arguments, option);

    if (text != NULL && !parse_with_unit(text, size_units, bytes)) {
        return MISUSE(error, "--%s takes a size such as 100MB or 64MiB, not '%s'",
                      option_specs[option].name, text);
    }
    return STATUS_OK;
}

Status option_duration(const Arguments *arguments, Option option, Millis *span, Error *error)
{
    const char *text = arguments_get(arguments, option);
    uint64_t millis = (uint64_t)*span;

    if (text != NULL && !parse_with_unit(text, time_units, &millis)) {
        return MISUSE(error, "--%s takes a time such as 500ms, 60s or 5m, not '%s'",
                      option_specs[option].name, text);
    }
    *span = (Millis)millis;
    return STATUS_OK;
}

Status option_duration_or_zero(const Arguments *arguments, Option option, Millis *span,
                               Error *error)
{
    const char *text = arguments_get(arguments, option);

    for (const Unit *unit = time_units; text != NULL && unit->suffix != NULL; unit++) {
        if (text[0] == '0' && (text[1] == '\0' || strcasecmp(text + 1, unit->suffix) == 0)) {
            *span = 0;
            return STATUS_OK;
        }
    }
    return option_duration(arguments, option, span, error);
}

Status option_choice(const Arguments *arguments, Option option, const char *const *choices,
                     size_t *index, Error *error)
{
    const char *text = arguments_get(arguments, option);

    if (text == NULL) {
        return STATUS_OK;
    }
    for (*index = 0; choices[*index] != NULL; (*index)++) {
        if (strcasecmp(text, choices[*index]) == 0) {
            return STATUS_OK;
        }
    }
    return MISUSE(error, "--%s takes %s, not '%s'", option_specs[option].name,
                  option_specs[option].value_name, text);
}
