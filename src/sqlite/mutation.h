/* Writes and deletes in SQLite. Each call is one transaction. store.h has their contracts. */
#ifndef PAIL_SQLITE_MUTATION_H
#define PAIL_SQLITE_MUTATION_H

#include "sqlite/database.h"

/* Gives the connection the SQL functions that the statements here call. */
void sqlite_register_functions(Database *database);

Status sqlite_write(Store *store, const Schema *relation, const Write *writes, size_t count,
                    Consistency consistency, Error *error);
Status sqlite_amend(Store *store, const Schema *relation, const Amendment *amendments, size_t count,
                    Consistency consistency, Error *error);
Status sqlite_erase(Store *store, const Slice *slices, size_t count, int64_t timestamp,
                    Consistency consistency, Error *error);

#endif
