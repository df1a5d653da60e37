/*
 * A stamped row as a line of an archive: a JSON object keyed by column name, for any tool to read.
 * `pail_written` is its write time. `pail_exact`, where it is needed, has what else pail must have
 * back: other write times, TTLs, and values that JSON would change. No I/O.
 */
#ifndef PAIL_ARCHIVE_ROW_ENCODER_H
#define PAIL_ARCHIVE_ROW_ENCODER_H

#include "cql/text/value_parse.h"
#include "store/stamped_row.h"

#define WRITTEN_NAME "pail_written"
#define EXACT_NAME "pail_exact"

/* Starts zeroed, but for the schema. */
typedef struct LineEncoder {
    const Schema *schema;
    Arena scratch;
    ValueParser parser;
    Buffer exact;
} LineEncoder;

void line_encoder_destroy(LineEncoder *encoder);

/* Fails if the table has a column of one of the two names. */
Status line_check_schema(const Schema *schema, Error *error);

/* `read_at` is the second from which the row's TTLs count. */
void line_encode(LineEncoder *encoder, const Cell *tenant, Row row, int64_t read_at, Buffer *out);

#endif
