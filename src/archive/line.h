/*
 * A stamped row as a line of an archive: a JSON object keyed by column name, for any tool to read.
 * `pail_written` is its write time. `pail_exact`, where it is needed, has what else pail must have
 * back: other write times, TTLs, and values that JSON would change. No I/O.
 */
#ifndef PAIL_ARCHIVE_LINE_H
#define PAIL_ARCHIVE_LINE_H

#include "cql/value_parse.h"
#include "store/atom.h"

typedef struct ColdRow {
    Row cells;       /* stamped */
    int64_t read_at; /* the second from which its TTLs count; 0 if it has none */
} ColdRow;

/* Starts zeroed, but for the first three. */
typedef struct LineCodec {
    const Schema *schema;
    const char *const *dropped; /* columns whose old values are to be passed over */
    size_t dropped_count;

    Arena scratch;
    ValueParser parser;
    Buffer exact;
} LineCodec;

void line_codec_destroy(LineCodec *codec);

/* Fails if the table has a column of one of the two names. */
Status line_check_schema(const Schema *schema, Error *error);

void line_encode(LineCodec *codec, const Cell *tenant, Row row, int64_t read_at, Buffer *out);

/* The row lives in the arena, and borrows from the line. */
Status line_decode(LineCodec *codec, Bytes line, Arena *arena, ColdRow *row, Error *error);

#endif
