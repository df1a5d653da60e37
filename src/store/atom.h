/*
 * Stamped rows. After the row's own cells come two for each column outside the key: its write
 * time (a bigint) and what is left of its TTL (an int, or null). Where the store stamps elements,
 * each of the two is a list for a non-frozen column.
 */
#ifndef PAIL_STORE_ATOM_H
#define PAIL_STORE_ATOM_H

#include "store/store.h"

typedef struct Atoms {
    Atom *items; /* by column, and then in the order of the elements */
    size_t count;
} Atoms;

/* The index of a column's write time in a stamped row. Its TTL is the next. */
static inline size_t stamp_index(const Schema *relation, size_t column)
{
    return schema_row_size(relation) + 2 * (column - relation->clustering_count);
}

/* The live atoms of a stamped row. They borrow from it. A bare key has none. */
Atoms atoms_of(const Store *store, const Schema *relation, Row row, Arena *arena);

/* The stamped row that has this key and these atoms, which are in order. */
Row atoms_to_row(const Store *store, const Schema *relation, Row key, Atoms atoms, Arena *arena);

/* Orders two atoms of a row by their places; 0 if they have the same. */
int atoms_compare(const Schema *relation, const Atom *left, const Atom *right);

/* The latest write time; INT64_MIN if there are no atoms. */
int64_t atoms_newest(Atoms atoms);

/* The longest TTL, of which TTL_NONE is the very longest. */
int32_t atoms_longest_ttl(Atoms atoms);

#endif
