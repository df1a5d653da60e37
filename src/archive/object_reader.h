/*
 * Reads rows from a table's archive objects, one frame at a time. It verifies every checksum, and
 * caches the last few manifests and decoded frames.
 */
#ifndef PAIL_ARCHIVE_OBJECT_READER_H
#define PAIL_ARCHIVE_OBJECT_READER_H

#include "archive/row_decoder.h"

typedef struct ObjectReader ObjectReader;
typedef struct CacheEntry CacheEntry;

typedef struct Object {
    const char *stem;
    Bytes digest;         /* of its manifest */
    const char **dropped; /* the columns that have been dropped since it was written */
    size_t dropped_count;
} Object;

/* Rows of one frame, in clustering order. They stay valid until frame_rows_release. */
typedef struct FrameRows {
    const ArchivedRow *rows;
    size_t count;
    bool more; /* further frames have rows of the range; if set, `count` is not 0 */
    CacheEntry *entry;
} FrameRows;

/* Borrows the schema. */
ObjectReader *object_reader_new(const Schema *schema);
void object_reader_free(ObjectReader *reader);

/*
 * Reads the range's rows from the first frame that has any, or with `reverse` from the last. May
 * yield.
 */
Status object_reader_read(ObjectReader *reader, const Object *object, KeyRange range, bool reverse,
                          FrameRows *frame_rows, Error *error);

/* Also accepts a zeroed FrameRows. */
void frame_rows_release(FrameRows *frame_rows);

#endif
