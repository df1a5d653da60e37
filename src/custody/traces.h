/* Finds what is stored of some rows, wherever that is, and whether reads would see it or not. */
#ifndef PAIL_CUSTODY_TRACES_H
#define PAIL_CUSTODY_TRACES_H

#include "table/read.h"

typedef enum Whereabouts {
    FOUND_IN_BUCKET,
    FOUND_IN_KEPT, /* the other side of a move */
    FOUND_IN_ORIGIN,
    FOUND_IN_PLAIN,
    FOUND_IN_REFERENCES,
    FOUND_IN_ARCHIVE,
    FOUND_IN_STRAY, /* a file of the tenant's that no record names; it is not read */
} Whereabouts;

extern const char *const whereabouts_names[];

typedef struct Trace {
    Whereabouts place;
    const char *name; /* a bucket's label, a table's name, or a URL */
    uint64_t count;   /* of rows, or of entries */
    Bucket bucket;    /* outside the buckets, only its home is set */

    /* Of an object that reads use, or of a bucket that lies over one. */
    bool has_live_object;
    int64_t archive_place;
} Trace;

typedef struct Traces {
    Trace *items;
    size_t count;
} Traces;

typedef enum Rigour {
    RIGOUR_ANY,     /* of a range: stops at the first row in each place, and lists no stray files */
    RIGOUR_ROWS,    /* leaves the reference entries out */
    RIGOUR_ENTRIES, /* counts them too */
    RIGOUR_FULL,    /* and for a reference reads all buckets, in place of trusting the entries */
} Rigour;

/* The traces live in the arena. Not inside a request. May yield. */
Status traces_find(Table *table, const Read *selection, Rigour rigour, Arena *arena, Traces *traces,
                   Error *error);

/*
 * NULL if the tenant has a bucket or a row, or if that cannot be told. Otherwise a warning for
 * whoever has named it, in the arena. Not inside a request. May yield.
 */
const char *traces_warn_of_tenant(Table *table, const Cell *tenant, Arena *arena);

/* Reads every object of the tenant back, and so checks it. May yield. */
Status traces_read_objects(Table *table, const Cell *tenant, uint64_t *object_count, Error *error);

#endif
