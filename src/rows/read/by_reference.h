/* Reads the rows that have one reference, through the reference entries. table_read calls it. */
#ifndef PAIL_ROWS_READ_BY_REFERENCE_H
#define PAIL_ROWS_READ_BY_REFERENCE_H

#include "rows/read/page.h"
#include "table/route.h"

/* Like page_read, for the rows that have the reference. A page may be empty and not the last. */
Status by_reference_page(Table *table, const PageQuery *query, Cell reference, const Route *route,
                         Arena *arena, Rows *rows, Error *error);

#endif
