/*
 * The schemas of the three tables that pail makes for each managed table: its data, its directory
 * and its reference entries. Their names and columns are a stored format.
 */
#ifndef PAIL_TABLE_BACKING_TABLES_H
#define PAIL_TABLE_BACKING_TABLES_H

#include "table/definition.h"

typedef struct BackingTables {
    Schema data;       /* ((tenant..., bucket, part), the table's own clustering), its columns */
    Schema directory;  /* ((tenant...), generation, start, bounds) */
    Schema references; /* ((tenant..., slots, slot), reference, the table's own clustering) */
} BackingTables;

/* The cells of a directory row. */
enum {
    DIRECTORY_GENERATION,
    DIRECTORY_START,
    DIRECTORY_BOUNDS,
    DIRECTORY_WIDTH,
    DIRECTORY_SHARDS,
    DIRECTORY_NEWEST,
    DIRECTORY_CELL_COUNT,
    DIRECTORY_TRUNCATIONS = DIRECTORY_WIDTH, /* of a delete, which has no width */
    DIRECTORY_FINISHED = DIRECTORY_SHARDS,   /* nor shards */
};

/* For a table without a reference, `references` has a name but no columns. */
BackingTables backing_tables_of(const Definition *definition, Arena *arena);

/* The table's own schema under another name, for a release. Borrows both. */
Schema backing_tables_plain(const Schema *table, const char *keyspace, const char *name,
                            Arena *arena);

#endif
