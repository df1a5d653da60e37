/*
 * The SQLite connection behind the store: opening the file, cached statements, transactions, and
 * turning SQLite's errors into pail's.
 */
#ifndef PAIL_STORE_SQLITE_DATABASE_H
#define PAIL_STORE_SQLITE_DATABASE_H

#include "runtime/fiber.h"
#include "store/store.h"

#include <sqlite3.h>

enum { DATABASE_CACHED_STATEMENTS = 64 };

typedef struct CachedStatement {
    const char *sql; /* the template, by its address */
    char *table;
    sqlite3_stmt *statement;
    uint64_t last_use;
} CachedStatement;

typedef struct Database {
    Store store;
    sqlite3 *handle;
    char *path;
    char *reserve_path; /* NULL for a database in memory */
    bool is_full;       /* the last failure was a full disk */
    Millis patience;
    Millis lock_deadline;
    bool is_beginning;
    CachedStatement cache[DATABASE_CACHED_STATEMENTS];
    uint64_t uses;
    Buffer key; /* scratch, as are the next three */
    Buffer record;
    Buffer bound;
    Buffer name;
    const Schema *changing; /* the handed-over relation that is being written */
} Database;

Status database_init(Database *database, const char *path, bool create, Millis patience,
                     Error *error);
void database_destroy(Database *database);

Status database_fail_as_full(Database *database, Error *error);

static inline Database *database_of(Store *store)
{
    return (Database *)store;
}

/*
 * `sql` is a constant in which each %w, up to two, stands for the table's name. The statement is
 * cached, and stays valid while the caller uses no more than a few others.
 */
Status database_prepare(Database *database, const char *sql, const char *table,
                        sqlite3_stmt **statement, Error *error);

/* Moves to the next row. Once there is none, or after a failure, the statement is reset. */
Status database_step(Database *database, sqlite3_stmt *statement, bool *has_row, Error *error);

/* Takes one step, and resets the statement. */
Status database_has_row(Database *database, sqlite3_stmt *statement, bool *has_row, Error *error);

/* RowStore's `has`: whether the file has a table with the relation's name. */
Status sqlite_has(Store *store, const Schema *relation, bool *exists, Error *error);

/* Runs statements that are not worth caching. */
Status database_execute(Database *database, const char *sql, Error *error);

/* Runs a statement that returns nothing. */
Status database_finish(Database *database, sqlite3_stmt *statement, Error *error);
Status database_run(Database *database, const char *sql, const char *table, Error *error);

/* May yield before it begins. Nothing may yield in a transaction or between two steps. */
Status database_begin(Database *database, Error *error);

/* Commits if `status` is good, and rolls back if it is not. */
Status database_end(Database *database, Status status, Error *error);

/* The bytes must outlive the step. */
void database_bind(sqlite3_stmt *statement, int index, Bytes bytes);

/* Valid until the next step. */
Bytes database_column(sqlite3_stmt *statement, int index);

/* An SQL function's argument. Valid until the function returns. */
Bytes database_argument(sqlite3_value *value);

#endif
