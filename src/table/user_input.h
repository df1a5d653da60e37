/*
 * Parses times, tenants, references and table names as operators type them. A failure is a misuse.
 */
#ifndef PAIL_TABLE_USER_INPUT_H
#define PAIL_TABLE_USER_INPUT_H

#include "cql/text/time_parse.h"
#include "table/table.h"

/* It also takes `now`, a year, and a year and month. */
Status typed_moment(const char *text, const TimeSyntax *syntax, Arena *arena, Moment *moment,
                    Error *error);

/*
 * A text for each column of the key, or for a composite key one JSON array, as tenant_show gives.
 */
Status typed_tenant(const Schema *schema, const char *const *texts, size_t count,
                    const TimeSyntax *syntax, Arena *arena, const Cell **tenant, Error *error);

/* Fails, as no misuse, if the table cannot be searched. */
Status typed_reference(const Table *table, const char *text, const TimeSyntax *syntax, Arena *arena,
                       Cell *reference, Error *error);

/* Reads [KEYSPACE.]TABLE. The keyspace stays as it is if none is typed. */
Status typed_table_name(const char *typed, Arena *arena, const char **keyspace, const char **name,
                        Error *error);

#endif
