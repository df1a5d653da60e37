/* The first line is a time format, or empty for the usual spellings. The rest is a time. */
#include "fuzz.h"

#include "cql/text/time_parse.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Bytes text = bytes_of(data, size);
    Bytes format = fuzz_take_line(&text);
    TimeSyntax syntax = {.format = format.size > 0 ? arena_string(&arena, format) : NULL};
    Moment moment;
    int64_t number;
    Error error;

    if (syntax.format == NULL || time_format_check(syntax.format, &error) == STATUS_OK) {
        status_ignore(moment_parse(text, &syntax, &moment, &error));
        status_ignore(date_parse(text, &syntax, &number, &error));
    }
    if (time_of_day_parse(text, &number)) {
        fuzz_require(number >= 0 && number < NANOS_PER_DAY);
    }
    arena_destroy(&arena);
    return 0;
}
