/* Prints rows of typed cells as an aligned table, CSV or JSON Lines. */
#ifndef PAIL_BULK_EXPORT_PRINTER_H
#define PAIL_BULK_EXPORT_PRINTER_H

#include "cql/types/cell.h"
#include "cql/types/schema.h"

typedef enum Format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSONL } Format;

typedef struct Printer Printer;

/* Prints the columns in the order of their declaration. Borrows the schema and the buffer. */
Printer *printer_new(const Schema *schema, Format format, bool spreadsheet_safe, Buffer *out);
void printer_free(Printer *printer);

/* Takes the cells in that order. */
Status printer_add(Printer *printer, const Cell *cells, Error *error);

/* Takes them as a read gives them. */
Status printer_add_row(Printer *printer, const Cell *tenant, const Cell *row, Error *error);

/* A table holds its first rows back, to size its columns. This prints them. */
void printer_finish(Printer *printer);

#endif
