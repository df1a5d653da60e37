/*
 * An object is STEM.jsonl.zst: zstd frames of whole lines, in clustering order. STEM.manifest.json
 * lists the frames with their keys and checksums, and pail keeps the manifest's own. No I/O.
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

/* The SHA-256, in the arena. */
Bytes manifest_digest(Bytes content, Arena *arena);

/* Adds the format, the frames and the object's checksum to the description, and releases that. */
Bytes manifest_render(json_t *description, Manifest manifest, Bytes object, Arena *arena);

Status manifest_parse(Bytes text, Arena *arena, Manifest *manifest, Error *error);

#endif
