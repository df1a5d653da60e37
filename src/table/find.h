/* Search by reference: the half of table_read that goes through the reference entries. */
#ifndef PAIL_TABLE_FIND_H
#define PAIL_TABLE_FIND_H

#include "table/read.h"
#include "table/route.h"

/* Inside a request. `last` is the key to go on from, or NULL at the end. May yield. */
Status find_page(Table *table, const Read *read, const Route *route, size_t wanted, Arena *arena,
                 Rows *rows, Row *last, Error *error);

/* The one row that has this clustering key, in the partition where the layout puts it. */
Slice slice_of_row(const Table *table, const Cell *tenant, Layout layout, Row key, Arena *arena);

#endif
