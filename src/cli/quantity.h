/* Counts, sizes and lengths of time, as they are typed and shown. */
#ifndef PAIL_CLI_QUANTITY_H
#define PAIL_CLI_QUANTITY_H

#include "cli/options.h"
#include "runtime/clock.h"

/* Each leaves its result as it is if the option was not given. */
Status option_count(const Arguments *arguments, Option option, uint64_t least, uint64_t most,
                    uint64_t *count, Error *error);
Status option_size(const Arguments *arguments, Option option, uint64_t *bytes, Error *error);
Status option_duration(const Arguments *arguments, Option option, Millis *span, Error *error);
Status option_duration_or_zero(const Arguments *arguments, Option option, Millis *span,
                               Error *error);

/* `choices` ends with NULL. */
Status option_choice(const Arguments *arguments, Option option, const char *const *choices,
                     size_t *index, Error *error);

typedef struct Shown {
    char text[48];
} Shown;

/* 129,626 and 18.4 MB. */
Shown show_count(uint64_t count);
Shown show_bytes(uint64_t bytes);

/* "1 row" and "2 rows". */
Shown show_counted(uint64_t count, const char *noun);

/* 45s, 12m, 24h and 3d, rounded. */
Shown show_duration(Millis span);

/* Users' text for a line of pail's own, with its control characters escaped. */
const char *show_printable(Bytes text, Arena *arena);

#endif
