/*
 * Reads all the rows of one tenant, or of every tenant, in bounded memory. The next page is fetched
 * while the caller works on the current one.
 */
#ifndef PAIL_ROWS_READ_STREAM_H
#define PAIL_ROWS_READ_STREAM_H

#include "rows/read/read.h"

/* The rows are valid only during the call. It may yield, and is not inside a request. */
typedef Status RowsVisitor(void *context, const Cell *tenant, const Rows *rows, Error *error);

/*
 * Visits the read's rows, starting at the cursor. With a NULL tenant it visits every tenant in the
 * store's order, and the cursor's limit applies to their total. May yield.
 */
Status table_stream(Table *table, const Read *read, Cursor cursor, RowsVisitor *visit,
                    void *context, Error *error);

/* Counts the rows by reading them. May yield. */
Status table_count(Table *table, const Read *read, uint64_t *count, Error *error);

#endif
