/*
 * Writes one archive object. Rows are compressed into a temporary file, which is then stored
 * together with its manifest.
 */
#ifndef PAIL_ARCHIVE_OBJECT_WRITER_H
#define PAIL_ARCHIVE_OBJECT_WRITER_H

#include "archive/manifest.h"
#include "archive/row_encoder.h"

typedef struct ObjectWriter ObjectWriter;

/* Borrows the schema and the tenant. */
ObjectWriter *object_writer_new(const Schema *schema, const Cell *tenant);
void object_writer_free(ObjectWriter *writer);

/*
 * The rows must be stamped (see stamped_row.h) and follow the earlier ones in clustering order.
 * They must have just been read, since their TTLs count from now. May yield.
 */
Status object_writer_add(ObjectWriter *writer, const Row *rows, size_t count, Error *error);

/*
 * Stores the object, which must have at least one row, and its manifest. Releases the description.
 * `digest` is the manifest's checksum, in the arena. May yield.
 */
Status object_writer_store(ObjectWriter *writer, const char *stem, json_t *description,
                           Arena *arena, Bytes *digest, Error *error);

#endif
