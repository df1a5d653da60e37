/*
 * Stamped rows. After the row's own cells come two for each column outside the key: its write
 * time (a bigint) and what is left of its TTL (an int, or null). Where the store stamps elements,
 * each of the two is a list for a non-frozen column. Two more say the same of the row's marker.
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

static inline size_t stamped_row_size(const Schema *relation)
{
    return stamp_index(relation, schema_row_size(relation) + 1);
}

/* What an INSERT leaves beside its cells, and an UPDATE does not. It keeps the bare key alive. */
typedef struct Marker {
    enum { MARKER_UNKNOWN, MARKER_ABSENT, MARKER_PRESENT } state;
    int64_t written;
    int32_t ttl;
} Marker;

/* Any delete beats it. The lowest value of all means "no timestamp" to the database. */
#define BARE_KEY_TIME (INT64_MIN + 1)

Marker marker_of(const Schema *relation, Row row);
void marker_set(const Schema *relation, Cell *row, Marker marker, Arena *arena);

/* The likeliest for a row with these atoms: the oldest one's time, and the longest TTL. */
Marker marker_guess(Atoms atoms);

/* The live atoms of a stamped row. They borrow from it. A bare key has none. */
Atoms atoms_of(const Store *store, const Schema *relation, Row row, Arena *arena);

/* The stamped row that has this key and these atoms, which are in order. Its marker is unknown. */
Cell *atoms_to_row(const Store *store, const Schema *relation, Row key, Atoms atoms, Arena *arena);

/* Orders two atoms of a row by their places; 0 if they have the same. */
int atoms_compare(const Schema *relation, const Atom *left, const Atom *right);

/*
 * The atom that has this place, or NULL. `next` starts at 0, and saves time while the places are
 * asked for in order, as they must be.
 */
const Atom *atoms_find(const Schema *relation, Atoms atoms, const Atom *place, size_t *next);

/* The latest write time; INT64_MIN if there are no atoms. */
int64_t atoms_newest(Atoms atoms);

/* The longest TTL, of which TTL_NONE is the very longest. */
int32_t atoms_longest_ttl(Atoms atoms);

#endif
