/* Reads a table's objects a frame at a time, checks them, and keeps the last few in memory. */
#ifndef PAIL_ARCHIVE_LIBRARY_H
#define PAIL_ARCHIVE_LIBRARY_H

#include "archive/decoder.h"

typedef struct Library Library;
typedef struct Volume Volume;

typedef struct Object {
    const char *stem;
    Bytes digest;         /* of its manifest */
    const char **dropped; /* the columns that have been dropped since it was written */
    size_t dropped_count;
} Object;

/* Rows of one frame, in clustering order. They last until the loan is returned. */
typedef struct Loan {
    const ColdRow *rows;
    size_t count;
    bool more; /* other frames have rows of the range; then this has some */
    Volume *volume;
} Loan;

/* Borrows the schema. */
Library *library_new(const Schema *schema);
void library_free(Library *library);

/* The range's rows in the first frame that has any, or with `reverse` in the last. May yield. */
Status library_borrow(Library *library, const Object *object, KeyRange range, bool reverse,
                      Loan *loan, Error *error);

/* A zeroed loan is allowed. */
void library_return(Loan *loan);

#endif
