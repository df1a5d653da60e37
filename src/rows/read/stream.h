/* Runs a read to its end in bounded memory, fetching each page while the last is being used. */
#ifndef PAIL_ROWS_READ_STREAM_H
#define PAIL_ROWS_READ_STREAM_H

#include "rows/read/read.h"

/* The rows last until the visit ends. It may yield, and is not inside a request. */
typedef Status RowsVisitor(void *context, const Cell *tenant, const Rows *rows, Error *error);

/*
 * Visits the read's rows from the cursor on. With a NULL tenant it reads every tenant, one after
 * another in the store's order, and the cursor's limit is for them all. May yield.
 */
Status table_stream(Table *table, const Read *read, Cursor cursor, RowsVisitor *visit,
                    void *context, Error *error);

/* Counts the rows by reading them. May yield. */
Status table_count(Table *table, const Read *read, uint64_t *count, Error *error);

#endif
