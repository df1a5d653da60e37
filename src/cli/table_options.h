/* The options that create, import and set share. */
#ifndef PAIL_CLI_TABLE_OPTIONS_H
#define PAIL_CLI_TABLE_OPTIONS_H

#include "cli/session.h"

#define TABLE_OPTIONS                                                                              \
    (WITH(REF_COLUMN) | WITH(WIDTH) | WITH(TARGET_BYTES) | WITH(TARGET_ROWS) | WITH(TIME_UNIT) |   \
     WITH(TIME_EPOCH) | WITH(TIME_SHIFT) | WITH(TIME_DIVISOR))

/* A definition with the default settings. */
Definition table_options_default(Schema schema);

/* Lays the given options over the definition. */
Status table_options_apply(Session *session, Definition *definition, Error *error);

/* The open table's definition, with the default width as it now is. May yield. */
Status table_options_current(Session *session, Table *table, Definition *definition, Error *error);

/* The name of an option in which they differ, or NULL. The second looks only at the time's. */
const char *table_options_difference(const Definition *left, const Definition *right);
const char *table_options_time_difference(const Definition *left, const Definition *right);

/* With --replication, sets what a missing keyspace is to be made with. */
Status table_options_keyspace(Session *session, const char **keyspace_options, Error *error);

#endif
