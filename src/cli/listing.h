/* Prints a command's rows, in the format and to the place that the options say. All may yield. */
#ifndef PAIL_CLI_LISTING_H
#define PAIL_CLI_LISTING_H

#include "cli/session.h"

/* A column of one of pail's own lists. A NULL name ends them. */
typedef struct Heading {
    const char *name;
    TypeKind kind;
} Heading;

Status listing_format(const Session *session, Format usual, Format *format, Error *error);
const char *listing_format_name(Format format);

/* Borrows the schema. */
Status listing_start_rows(Session *session, const Schema *schema, Format format, Error *error);
Status listing_start(Session *session, const Heading *headings, Error *error);

Status listing_add(Session *session, const Cell *cells, Error *error);

/* The manifest is for --output, and is otherwise not used. */
Status listing_finish(Session *session, json_t *manifest, Error *error);

/* Null for NULL. */
Cell listing_text(const char *text);

#endif
