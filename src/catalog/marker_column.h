/* Adds the column that rows/row_markers.h describes to a data table that was made without it. */
#ifndef PAIL_CATALOG_MARKER_COLUMN_H
#define PAIL_CATALOG_MARKER_COLUMN_H

#include "table/table.h"

/* Gives the table that column, unless an older process runs. Not inside a request. May yield. */
Status marker_column_add(Table *table, Error *error);

#endif
