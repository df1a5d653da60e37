/*
 * Finds every stored copy of some rows, whether or not reads can see it: in buckets, kept sources,
 * the origin, reference entries and archives. Erasure and retention use it to prove that rows are
 * gone.
 */
#ifndef PAIL_RETENTION_STORED_COPIES_H
#define PAIL_RETENTION_STORED_COPIES_H

#include "rows/read/read.h"

typedef enum CopyPlace {
    FOUND_IN_BUCKET,
    FOUND_IN_KEPT, /* the side of a move that reads do not use */
    FOUND_IN_ORIGIN,
    FOUND_IN_PLAIN,
    FOUND_IN_REFERENCES,
    FOUND_IN_ARCHIVE,
    FOUND_IN_ORPHAN, /* a file of the tenant's that no record names; it is not read */
} CopyPlace;

extern const char *const copy_place_names[];

typedef struct StoredCopy {
    CopyPlace place;
    const char *name; /* a bucket's label, a table's name, or a URL */
    uint64_t count;   /* of rows, or of entries */
    Bucket bucket;    /* outside the buckets, only its location is set */

    /* The copy is in an archive object that reads use, or in that object's bucket. */
    bool has_live_object;
    int64_t archive_folder;
} StoredCopy;

typedef struct StoredCopies {
    StoredCopy *items;
    size_t count;
} StoredCopies;

typedef enum SearchDepth {
    DEPTH_ANY,     /* for a range: stops at the first row in each place; lists no orphans */
    DEPTH_ROWS,    /* leaves the reference entries out */
    DEPTH_ENTRIES, /* counts them too */
    DEPTH_FULL,    /* for a reference, also reads all buckets instead of trusting entries */
} SearchDepth;

/* The copies live in the arena. Not inside a request. May yield. */
Status stored_copies_find(Table *table, const Read *selection, SearchDepth depth, Arena *arena,
                          StoredCopies *copies, Error *error);

/*
 * Returns a warning, in the arena, if the tenant has no bucket and no row and so may be misspelt.
 * Returns NULL otherwise, or on a failure. Not inside a request. May yield.
 */
const char *stored_copies_warn_of_tenant(Table *table, const Cell *tenant, Arena *arena);

/* Checks every archive object of the tenant by reading it. May yield. */
Status stored_copies_read_objects(Table *table, const Cell *tenant, uint64_t *object_count,
                                  Error *error);

#endif
