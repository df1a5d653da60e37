/* The limits on the size of keys and rows, which both stores can hold. */
#ifndef PAIL_TABLE_ROW_LIMITS_H
#define PAIL_TABLE_ROW_LIMITS_H

#include "table/definition.h"

enum {
    /* The database allows 65,535, and pail adds a little to each key. */
    MAX_KEY_BYTES = 65000,
    /* Cassandra refuses a request of 16 MiB. */
    MAX_ROW_BYTES = 15 * MIB,
};

Status limits_check_tenant(const Schema *schema, const Cell *tenant, Error *error);

/* `reference` is the row's reference, or null if the table has none. */
Status limits_check_row(const Schema *schema, Row row, Cell reference, Error *error);

#endif
