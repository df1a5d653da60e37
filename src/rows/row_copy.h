/*
 * Takes stamped rows apart into the writes that make them again elsewhere, each cell with its own
 * write time and TTL.
 */
#ifndef PAIL_ROWS_ROW_COPY_H
#define PAIL_ROWS_ROW_COPY_H

#include "table/table.h"

typedef struct RowCopy {
    Write *writes; /* one for each row that has a marker */
    size_t count;
    CellUpdate *cell_updates;
    size_t cell_update_count;
} RowCopy;

/* Each part gets this partition. The TTLs are what was left `seconds_passed` ago. */
RowCopy row_copy_of(const Table *table, const Cell *partition, const Row *rows, size_t count,
                    int32_t seconds_passed, Arena *arena);

/*
 * Call one of these after the writes, to store the other cells at quorum. The first takes each
 * partition for a tenant, and places it by the layout. Both may yield.
 */
Status row_copy_update_cells_in(Table *table, Layout layout, RowCopy *copy, Arena *arena,
                                Error *error);
Status row_copy_update_cells(Table *table, const Schema *relation, const RowCopy *copy,
                             Error *error);

/* Sends one write, with an operation or without, to the slice's partition at quorum. May yield. */
Status row_copy_write_one(Store *store, const Slice *slice, Write write, Arena *arena,
                          Error *error);

#endif
