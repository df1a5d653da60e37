/* Writes and deletes rows in SQLite, in one transaction for each call. See row_store.h. */
#ifndef PAIL_STORE_SQLITE_WRITES_H
#define PAIL_STORE_SQLITE_WRITES_H

#include "store/sqlite/database.h"

/* Gives the connection the SQL functions that the statements here call. */
void sqlite_register_functions(Database *database);

Status sqlite_write(Store *store, const Schema *relation, const Write *writes, size_t count,
                    Consistency consistency, Error *error);
Status sqlite_update_cells(Store *store, const Schema *relation, const CellUpdate *cell_updates,
                           size_t count, Consistency consistency, Error *error);
Status sqlite_erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error);

#endif
