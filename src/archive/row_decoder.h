/* Turns the lines that row_encoder.h writes back into stamped rows. Does no I/O. */
#ifndef PAIL_ARCHIVE_ROW_DECODER_H
#define PAIL_ARCHIVE_ROW_DECODER_H

#include "archive/row_encoder.h"

typedef struct ArchivedRow {
    Row cells;       /* stamped */
    int64_t read_at; /* the second from which its TTLs count; 0 if the line has no pail_exact */
} ArchivedRow;

typedef struct Member Member;

/* Set the first four fields, and leave the rest zero. */
typedef struct RowDecoder {
    const Schema *schema;
    Arena *arena;               /* holds the rows */
    const char *const *dropped; /* columns whose archived values are ignored */
    size_t dropped_count;

    Arena scratch;
    ValueParser parser;
    Member *members; /* the last one seen at each position in a line */
    size_t member_count;
} RowDecoder;

void row_decoder_destroy(RowDecoder *decoder);

/* The row borrows from this line and from earlier ones, so all must last as long as the arena. */
Status row_decoder_read(RowDecoder *decoder, Bytes line, ArchivedRow *row, Error *error);

#endif
