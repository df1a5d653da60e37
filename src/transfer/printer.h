/* Prints rows of typed cells as an aligned table, CSV or JSON Lines. */
#ifndef PAIL_TRANSFER_PRINTER_H
#define PAIL_TRANSFER_PRINTER_H

#include "cql/cell.h"
#include "cql/schema.h"

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSONL } Format;

typedef struct Printer Printer;

/* Borrows the columns, of which it uses the names and types, and the buffer. */
Printer *printer_new(const Column *columns, size_t count, Format format, bool spreadsheet_safe,
                     Buffer *out);

/* For a table's own rows, with its columns in the order of declaration. */
Printer *printer_of_table(const Schema *schema, Format format, bool spreadsheet_safe, Buffer *out);
void printer_free(Printer *printer);

Status printer_add(Printer *printer, const Cell *cells, Error *error);

/* For a table's printer. */
Status printer_add_row(Printer *printer, const Cell *tenant, const Cell *row, Error *error);

/* A table holds its first rows back, to size its columns. This prints them. */
void printer_finish(Printer *printer);

#endif
