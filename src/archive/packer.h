/* Writes one object. It is gathered in a nameless file, and then stored with its manifest. */
#ifndef PAIL_ARCHIVE_PACKER_H
#define PAIL_ARCHIVE_PACKER_H

#include "archive/line.h"
#include "archive/manifest.h"

typedef struct Packer Packer;

/* Borrows both. */
Packer *packer_new(const Schema *schema, const Cell *tenant);
void packer_free(Packer *packer);

/* The rows are stamped, have just been read, and follow those before. Both calls may yield. */
Status packer_add(Packer *packer, const Row *rows, size_t count, Error *error);

/* After at least one row. Releases the description. `digest` is the manifest's, in the arena. */
Status packer_store(Packer *packer, const char *stem, json_t *description, Arena *arena,
                    Bytes *digest, Error *error);

#endif
