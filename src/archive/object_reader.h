/* Reads a table's objects a frame at a time, checks them, and keeps the last few in memory. */
#ifndef PAIL_ARCHIVE_OBJECT_READER_H
#define PAIL_ARCHIVE_OBJECT_READER_H

#include "archive/row_decoder.h"

typedef struct ObjectReader ObjectReader;
typedef struct OpenObject OpenObject;

typedef struct Object {
    const char *stem;
    Bytes digest;         /* of its manifest */
    const char **dropped; /* the columns that have been dropped since it was written */
    size_t dropped_count;
} Object;

/* Rows of one frame, in clustering order. They last until the loan is returned. */
typedef struct FrameRows {
    const ArchivedRow *rows;
    size_t count;
    bool more; /* other frames have rows of the range; then this has some */
    OpenObject *open_object;
} FrameRows;

/* Borrows the schema. */
ObjectReader *object_reader_new(const Schema *schema);
void object_reader_free(ObjectReader *object_reader);

/* The range's rows in the first frame that has any, or with `reverse` in the last. May yield. */
Status object_reader_read(ObjectReader *object_reader, const Object *object, KeyRange range,
                          bool reverse, FrameRows *frame_rows, Error *error);

/* A zeroed loan is allowed. */
void frame_rows_release(FrameRows *frame_rows);

#endif
