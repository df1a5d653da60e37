/* Opens a table: reads its definition, and gives it the caches that reads and writes use. */
#ifndef PAIL_CATALOG_OPEN_TABLE_H
#define PAIL_CATALOG_OPEN_TABLE_H

#include "table/table.h"

/* Fails unless the table is ready. Copies what it needs of the name. May yield. */
Status table_open(Process *process, const char *name, Table **table, Error *error);

/* A table that pail does not manage, for a process that only looks. Borrows the definition. */
Table *table_open_unmanaged(Process *process, const Definition *definition);

void table_close(Table *table);

#endif
