/*
 * A relation that is handed over has a third table, under the relation's own name: an ordinary
 * one, with a column for each of its columns. It changes in the same transactions as the records,
 * through triggers that exist only in pail's connections, so it needs no pail to be used.
 */
#ifndef PAIL_STORE_SQLITE_PLAIN_TABLE_H
#define PAIL_STORE_SQLITE_PLAIN_TABLE_H

#include "store/sqlite/database.h"

void plain_register_functions(Database *database);

/*
 * An empty table of that name is made afresh, and any other is refused. Call in a transaction, so
 * that no row can arrive between the check and the drop.
 */
Status plain_create(Database *database, const Schema *relation, Error *error);

/* Call in each transaction before it changes `records`. Does nothing for other relations. */
Status plain_follow(Database *database, const Schema *relation, const char *records, Error *error);

#endif
