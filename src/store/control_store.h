/*
 * The interface to control records: the small values on which pail's processes must agree, such as
 * a table's definition. Records are grouped in named scopes, and change only by compare-and-set.
 */
#ifndef PAIL_STORE_CONTROL_STORE_H
#define PAIL_STORE_CONTROL_STORE_H

#include "cql/types/cell.h"
#include "runtime/error.h"

typedef struct Store Store;

#define CONTROL_CONFLICT(error) CONFLICT(error, "another process changed it meanwhile: try again")

/* A key is never empty. A version is a random number that the writer picks; 0 is no record. */
typedef struct ControlRecord {
    Bytes key;
    int64_t version;
    Bytes value;
} ControlRecord;

typedef struct ControlPage {
    ControlRecord *records;
    size_t count; /* 0 at the end */
} ControlPage;

typedef struct ControlStore {
    Status (*get)(Store *store, const char *scope, Bytes key, Arena *arena, ControlRecord *record,
                  Error *error);
    /* Reads the next records of a scope, in key order. A null `after` starts at the first. */
    Status (*scan)(Store *store, const char *scope, Cell after, Arena *arena, ControlPage *page,
                   Error *error);
    /*
     * Replaces the record whose version is `expected`, or removes it if the new version is 0. A
     * STATUS_CONFLICT may hide a swap that did happen and has since been overwritten.
     */
    Status (*swap)(Store *store, const char *scope, int64_t expected, const ControlRecord *record,
                   Error *error);
} ControlStore;

#endif
