/*
 * Sort keys: bytes whose plain order is the database's order of the values. Values that the
 * database takes for one key, such as the decimals 1.0 and 1.00, have the same sort key.
 *
 * No sort key is the start of another, and none starts with 0x00 or 0xff, so they can be joined.
 * The encoding is a stored format: SQLite's keys hold it, and shards are chosen by its hash.
 */
#ifndef PAIL_CQL_TYPES_SORT_KEY_H
#define PAIL_CQL_TYPES_SORT_KEY_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

/* Appends the value's sort key. False if the value is malformed. */
bool sort_key_add(const Type *type, Cell value, bool descending, Buffer *out);

/* Appends bytes so that they keep their order and mark their own end, and reads them back. */
void sort_key_add_bytes(Bytes bytes, Buffer *out);
void sort_key_read_bytes(Reader *reader, Buffer *out);

#endif
