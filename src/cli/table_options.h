/* The options that describe a table, or a file that is to become one. */
#ifndef PAIL_CLI_TABLE_OPTIONS_H
#define PAIL_CLI_TABLE_OPTIONS_H

#include "bulk/import/import.h"
#include "cli/session.h"

#define TABLE_OPTIONS                                                                              \
    (WITH(REF_COLUMN) | WITH(WIDTH) | WITH(TARGET_BYTES) | WITH(TARGET_ROWS) | WITH(TIME_UNIT) |   \
     WITH(TIME_EPOCH) | WITH(TIME_SHIFT) | WITH(TIME_DIVISOR))

/* Lays the given options over the definition. */
Status table_options_apply(Session *session, Definition *definition, Error *error);

/* The open table's definition, with the default width as it now is. May yield. */
Status table_options_current(Session *session, Table *table, Definition *definition, Error *error);

/* The name of an option in which they differ, or NULL. The second looks only at the time's. */
const char *table_options_difference(const Definition *left, const Definition *right);
const char *table_options_time_difference(const Definition *left, const Definition *right);

/* With --replication, sets what a missing keyspace is to be made with. */
Status table_options_keyspace(Session *session, const char **keyspace_options, Error *error);

/* The words of an option that repeats. */
NameList table_options_names(const Session *session, Option option);

/* From --tenant-column and --time-column, which must be there, and the other options of a table. */
Status table_options_for_file(Session *session, Schema named, Definition *definition, Error *error);

/* From a cluster's own table, and the options. May yield. */
Status table_options_for_origin(Session *session, const TableName *name, Definition *definition,
                                Error *error);

/* How an input is to be read. */
#define INPUT_OPTIONS                                                                              \
    (WITH(TENANT_COLUMN) | WITH(TIME_COLUMN) | WITH(ID_COLUMN) | WITH(TIME_FORMAT) |               \
     WITH(TIMEZONE) | WITH(ENCODING) | WITH(DIALECT) | WITH(SKIP_COLUMN))

Status table_options_input(Session *session, const char *path, ImportSettings *settings,
                           Error *error);

#endif
