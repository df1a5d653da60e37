/* Reads one page of a tenant's rows from the partitions that a given layout names. */
#ifndef PAIL_ROWS_READ_PAGE_H
#define PAIL_ROWS_READ_PAGE_H

#include "rows/index/bucket_iterator.h"
#include "rows/read/cursor.h"

typedef struct Rows {
    Row *rows;
    size_t count;
    size_t bytes;
    Row last;               /* the key that the next page follows; NULL if there is no more */
    size_t partition_count; /* that were opened */
    Size scanned;           /* of that row's bucket, in this page and those before */
} Rows;

typedef struct PageQuery {
    const Cell *tenant;
    Layout layout;
    KeyRange range;
    bool reverse;
    bool stamped;
    Consistency consistency;
    Guessing guessing;
    size_t wanted;
    const Projection *projection;
    const Cursor *counted; /* NULL unless the autopilot is to hear what the read scans */
} PageQuery;

/* How many cells of each row are values. */
static inline size_t page_row_size(const Table *table, const PageQuery *query)
{
    return scan_row_size(&(Scan){.slice.relation = table->schema, .projection = query->projection});
}

/* Inside a request. A page of large rows is short. The rows live in the arena. May yield. */
Status page_read(Table *table, const PageQuery *query, Arena *arena, Rows *rows, Error *error);

/* page_read for the one row that has this key. The scan's slice is filled in. */
Status page_read_row(Table *table, const Cell *tenant, Layout layout, Row key, Scan scan,
                     Arena *arena, Page *page, Error *error);

/* How many rows like these take about `memory` bytes. A database can only be asked for rows. */
size_t page_size_for(const Table *table, size_t count, size_t bytes, size_t memory);

#endif
