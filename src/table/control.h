/* Control records as JSON objects. Each states its format, and a newer one is refused. */
#ifndef PAIL_TABLE_CONTROL_H
#define PAIL_TABLE_CONTROL_H

#include "store/store.h"

#include <jansson.h>

/* The caller releases the object. */
Status control_decode(const ControlRecord *record, json_t **object, Error *error);

/* Releases the object, and gives a record with a new version. */
ControlRecord control_encode(Bytes key, json_t *object, Arena *arena);

#define CONTROL_DAMAGED(error, what) FAIL(error, "the stored record of %s is damaged", what)

/*
 * The state's version rises after every change that nodes must see. It is 0 until the store has
 * been set up, and then counts from 1. Both may yield.
 */
Status control_read_version(Store *store, int64_t *version, Error *error);

/* Raises the version. No two callers get the same number. */
Status control_publish(Store *store, int64_t *version, Error *error);

#endif
