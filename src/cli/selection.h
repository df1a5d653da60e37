/* Parses the options that choose rows: the tenant, the time range and the reference. */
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

/* A tenant of the open table. It is NULL if --tenant was not given and is not required. */
Status selection_tenant(Session *session, bool required, const Cell **tenant, Error *error);

/* Builds a read of the open table from --tenant, --from, --to and a reference, or NULL. */
Status selection_read(Session *session, bool needs_tenant, const char *reference, Read *read,
                      Error *error);

/* Formats the instant as ISO 8601. */
const char *selection_show_instant(Instant instant, Arena *arena);

/* The time that an option was parsed to earlier, or JSON's null if it was not given. */
json_t *selection_moment_as_json(Session *session, Option option);

#endif
