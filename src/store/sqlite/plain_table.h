/*
 * The table that `pail release` hands over on SQLite. Beside its two tables (see tables.h), such a
 * relation has an ordinary table under its own name, with one SQL column for each of its columns.
 * Triggers update it in the same transactions as the records. They exist only in pail's
 * connections, so the table can be used without pail.
 */
#ifndef PAIL_STORE_SQLITE_PLAIN_TABLE_H
#define PAIL_STORE_SQLITE_PLAIN_TABLE_H

#include "store/sqlite/database.h"

void plain_register_functions(Database *database);

/*
 * Creates the table. An empty one with that name and the same columns is replaced, and any other is
 * refused. Call in a transaction, so that no row can arrive between the check and the drop.
 */
Status plain_create(Database *database, const Schema *relation, Error *error);

/*
 * Installs the triggers. Call it in each transaction before that changes the table `records`. Does
 * nothing unless the relation is handed over.
 */
Status plain_follow(Database *database, const Schema *relation, const char *records, Error *error);

#endif
