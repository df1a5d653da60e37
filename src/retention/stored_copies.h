/* Finds what is stored of some rows, wherever that is, and whether reads would see it or not. */
#ifndef PAIL_RETENTION_STORED_COPIES_H
#define PAIL_RETENTION_STORED_COPIES_H

#include "rows/read/read.h"

typedef enum CopyPlace {
    FOUND_IN_BUCKET,
    FOUND_IN_KEPT, /* the other side of a move */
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
    Bucket bucket;    /* outside the buckets, only its home is set */

    /* Of an object that reads use, or of a bucket that lies over one. */
    bool has_live_object;
    int64_t archive_folder;
} StoredCopy;

typedef struct StoredCopies {
    StoredCopy *items;
    size_t count;
} StoredCopies;

typedef enum SearchDepth {
    DEPTH_ANY,     /* of a range: stops at the first row in each place, and lists no stray files */
    DEPTH_ROWS,    /* leaves the reference entries out */
    DEPTH_ENTRIES, /* counts them too */
    DEPTH_FULL,    /* and for a reference reads all buckets, in place of trusting the entries */
} SearchDepth;

/* The traces live in the arena. Not inside a request. May yield. */
Status stored_copies_find(Table *table, const Read *selection, SearchDepth depth, Arena *arena,
                          StoredCopies *copies, Error *error);

/*
 * NULL if the tenant has a bucket or a row, or if that cannot be told. Otherwise a warning for
 * whoever has named it, in the arena. Not inside a request. May yield.
 */
const char *stored_copies_warn_of_tenant(Table *table, const Cell *tenant, Arena *arena);

/* Reads every object of the tenant back, and so checks it. May yield. */
Status stored_copies_read_objects(Table *table, const Cell *tenant, uint64_t *object_count,
                                  Error *error);

#endif
