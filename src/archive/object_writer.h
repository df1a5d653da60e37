/* Writes one object. It is gathered in a nameless file, and then stored with its manifest. */
#ifndef PAIL_ARCHIVE_OBJECT_WRITER_H
#define PAIL_ARCHIVE_OBJECT_WRITER_H

#include "archive/manifest.h"
#include "archive/row_encoder.h"

typedef struct ObjectWriter ObjectWriter;

/* Borrows both. */
ObjectWriter *object_writer_new(const Schema *schema, const Cell *tenant);
void object_writer_free(ObjectWriter *writer);

/* The rows are stamped, have just been read, and follow those before. Both calls may yield. */
Status object_writer_add(ObjectWriter *writer, const Row *rows, size_t count, Error *error);

/* After at least one row. Releases the description. `digest` is the manifest's, in the arena. */
Status object_writer_store(ObjectWriter *writer, const char *stem, json_t *description,
                           Arena *arena, Bytes *digest, Error *error);

#endif
