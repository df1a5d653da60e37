/* Splits an input into records, whether it is CSV, TSV, JSON Lines or a JSON array. */
#ifndef PAIL_BULK_IMPORT_SOURCE_H
#define PAIL_BULK_IMPORT_SOURCE_H

#include "bulk/csv_escapes.h"
#include "bulk/import/input.h"
#include "cql/text/literal.h"

typedef struct Record {
    uint64_t line;
    Bytes text;            /* as the input has it; empty at the end */
    const Literal *values; /* one for each of the source's names so far */
    const char *problem;   /* if not NULL, why there are no values */
} Record;

typedef struct Source Source;

struct Source {
    Input *input;
    Arena arena;
    const char **names; /* from the header; in JSON they grow as keys turn up. May be empty. */
    size_t name_count;
    char separator; /* 0 for JSON */
    Dialect dialect;
    Bytes header; /* as the input has it */

    /* The record lives in the arena and the input's window, until the next call. */
    Status (*next)(Source *source, Arena *arena, Record *record, Error *error);
    void (*free)(Source *source);
};

typedef struct NameList {
    const char *const *names;
    size_t count;
} NameList;

/*
 * Detects the format from the content. A CSV header is recognised by `keys`, the key columns'
 * names. Borrows the input.
 */
Status source_open(Input *input, NameList keys, Dialect dialect, Source **source, Error *error);

/* For JSON that may break its lines anywhere. A bad record then spoils those after it. */
Source *json_source_of_values(Input *input);

/* Only source_open calls these. */
Status csv_source_open(Input *input, NameList keys, Dialect dialect, Source **source, Error *error);
Source *json_source_new(Input *input);

#endif
