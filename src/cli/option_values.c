#include "cli/option_values.h"

#include "runtime/units.h"

#include <inttypes.h>

Status option_count(const Arguments *arguments, Option option, uint64_t least, uint64_t most,
                    uint64_t *count, Error *error)
{
    const char *text = arguments_get(arguments, option);

    if (text != NULL && !units_parse_count(text, least, most, count)) {
        return MISUSE(error, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                      option_specs[option].name, least, most, text);
    }
    return STATUS_OK;
}

Status option_max_rate(const Arguments *arguments, uint64_t *rate, Error *error)
{
    return option_count(arguments, OPTION_MAX_RATE, 0, INT32_MAX, rate, error);
}

Status option_size(const Arguments *arguments, Option option, uint64_t *bytes, Error *error)
{
    const char *text = arguments_get(arguments, option);

    if (text != NULL && !units_parse_size(text, bytes)) {
        return MISUSE(error, "--%s takes a size such as 100MB or 64MiB, not '%s'",
                      option_specs[option].name, text);
    }
    return STATUS_OK;
}

Status option_duration(const Arguments *arguments, Option option, Millis least, Millis *span,
                       Error *error)
{
    const char *text = arguments_get(arguments, option);

    if (text != NULL && (!units_parse_duration(text, span) || *span < least)) {
        return MISUSE(error, "--%s takes a time such as 500ms, 60s or 5m, not '%s'",
                      option_specs[option].name, text);
    }
    return STATUS_OK;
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
