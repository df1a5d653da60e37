/* Reads times from the options, and tenants and references of the session's open table. */
#ifndef PAIL_CLI_SELECTION_H
#define PAIL_CLI_SELECTION_H

#include "cli/session.h"
#include "cql/text/time_parse.h"
#include "rows/read/read.h"

#include <jansson.h>

/* From --time-format and --timezone. */
Status selection_time_syntax(const Session *session, TimeSyntax *syntax, Error *error);

/* Leaves the instant as it is if the option was not given. */
Status selection_instant(Session *session, Option option, Instant *instant, Error *error);

/* From --from, and --to or --before. */
Status selection_range(Session *session, TimeRange *range, Error *error);

/* NULL if --tenant was not given and is not required. */
Status selection_tenant(Session *session, bool required, const Cell **tenant, Error *error);

/* The tenant, the range and the reference, which may be NULL, as a read in the table's order. */
Status selection_read(Session *session, bool needs_tenant, const char *reference, Read *read,
                      Error *error);

/* ISO 8601. */
const char *selection_show_instant(Instant instant, Arena *arena);

/* For an option that has been read before. Null if it was not given. */
json_t *selection_moment_as_json(Session *session, Option option);

#endif
