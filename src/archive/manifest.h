/*
 * The index of an archive object. The object, STEM.jsonl.zst, is a series of zstd frames that hold
 * whole lines in clustering order. Its manifest, STEM.manifest.json, lists each frame's keys and
 * checksum, so that a read fetches only the frames that it needs. The manifest's own checksum is
 * kept in the database. Nothing here does I/O.
 */
#ifndef PAIL_ARCHIVE_MANIFEST_H
#define PAIL_ARCHIVE_MANIFEST_H

#include "runtime/buffer.h"

#include <jansson.h>

#define OBJECT_SUFFIX ".jsonl.zst"
#define MANIFEST_SUFFIX ".manifest.json"

typedef struct FrameEntry {
    Bytes first; /* sort keys */
    Bytes last;
    uint64_t offset;
    size_t size;
    uint64_t hash; /* XXH3 of its bytes */
} FrameEntry;

typedef struct Manifest {
    FrameEntry *frames;
    size_t count;
} Manifest;

/* Returns the content's SHA-256, in the arena. */
Bytes manifest_digest(Bytes content, Arena *arena);

/*
 * Renders the description with the format, the frames and the object's checksum added. Releases the
 * description.
 */
Bytes manifest_render(json_t *description, Manifest manifest, Bytes object, Arena *arena);

Status manifest_parse(Bytes text, Arena *arena, Manifest *manifest, Error *error);

#endif
