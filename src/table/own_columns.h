/* The columns that pail adds to its backing tables. Their names are a stored format. */
#ifndef PAIL_TABLE_OWN_COLUMNS_H
#define PAIL_TABLE_OWN_COLUMNS_H

#include "cql/types/type.h"

typedef enum OwnColumn {
    OWN_BUCKET,
    OWN_PART,
    OWN_GENERATION,
    OWN_START,
    OWN_BOUNDS,
    OWN_WIDTH,
    OWN_SHARDS,
    OWN_NEWEST,
    OWN_SLOTS,
    OWN_SLOT,
    OWN_REFERENCE,
    OWN_COLUMN_COUNT,
} OwnColumn;

typedef struct OwnColumnSpec {
    const char *name;
    TypeKind kind;
} OwnColumnSpec;

extern const OwnColumnSpec own_columns[OWN_COLUMN_COUNT];

/* True if a user's column may not have this name. */
bool own_columns_include(const char *name);

#endif
