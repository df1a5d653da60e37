/* Reads the lines that row_encoder.h writes back into rows. No I/O. */
#ifndef PAIL_ARCHIVE_ROW_DECODER_H
#define PAIL_ARCHIVE_ROW_DECODER_H

#include "archive/row_encoder.h"

typedef struct ArchivedRow {
    Row cells;       /* stamped */
    int64_t read_at; /* the second from which its TTLs count; 0 if the line has no pail_exact */
} ArchivedRow;

typedef struct Member Member;

/* Starts zeroed, but for the first four. */
typedef struct Decoder {
    const Schema *schema;
    Arena *arena;               /* holds the rows */
    const char *const *dropped; /* columns whose old values are to be passed over */
    size_t dropped_count;

    Arena scratch;
    ValueParser parser;
    Member *members; /* the last one seen at each place in a line */
    size_t member_count;
} Decoder;

void decoder_destroy(Decoder *decoder);

/* The row borrows from this line and from earlier ones, so all must last as long as the arena. */
Status decoder_read(Decoder *decoder, Bytes line, ArchivedRow *row, Error *error);

#endif
