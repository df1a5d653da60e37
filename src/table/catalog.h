/* Creating, finding and dropping tables. Each can be run again after a kill. All may yield. */
#ifndef PAIL_TABLE_CATALOG_H
#define PAIL_TABLE_CATALOG_H

#include "table/table.h"

/*
 * Gives the full name of the table that a user means: `keyspace` may be NULL if only one table has
 * that name. `found` is false, and the name is as given, if there is none.
 */
Status catalog_find(Store *store, const char *keyspace, const char *name, Arena *arena,
                    const char **full_name, bool *found, Error *error);

/*
 * Readies the store for a table in this keyspace. A missing keyspace is made with the options
 * (what follows WITH), unless they are NULL.
 */
Status catalog_prepare(Store *store, const char *keyspace, const char *keyspace_options,
                       Error *error);

/*
 * Makes the table, and on a cluster its origin, unless that is being adopted. STATUS_CONFLICT if
 * pail has one of that name.
 */
Status catalog_create(Store *store, const Definition *definition, Error *error);

/* A plain table that it was released into always stays. */
Status catalog_drop(Node *node, const char *name, bool keep_origin, Error *error);

#endif
