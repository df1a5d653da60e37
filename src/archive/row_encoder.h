/*
 * Writes a stamped row as a line of an archive: a JSON object keyed by column name, which any tool
 * can read. `pail_written` is the row's write time. `pail_exact` appears when pail needs more to
 * restore the row exactly: other write times, TTLs, and values that JSON would change. Does no I/O.
 */
#ifndef PAIL_ARCHIVE_ROW_ENCODER_H
#define PAIL_ARCHIVE_ROW_ENCODER_H

#include "cql/text/value_parse.h"
#include "store/stamped_row.h"

#define WRITTEN_NAME "pail_written"
#define EXACT_NAME "pail_exact"

/* Set the schema, and leave the rest zero. */
typedef struct RowEncoder {
    const Schema *schema;
    Arena scratch;
    ValueParser parser;
    Buffer exact;
} RowEncoder;

void row_encoder_destroy(RowEncoder *encoder);

/* Fails if the table has a column called `pail_written` or `pail_exact`. */
Status row_encoder_check_schema(const Schema *schema, Error *error);

/* `read_at` is the second from which the row's TTLs count. */
void row_encoder_write(RowEncoder *encoder, const Cell *tenant, Row row, int64_t read_at,
                       Buffer *out);

#endif
