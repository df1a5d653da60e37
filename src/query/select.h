/*
 * Compiles a SELECT of a managed table: what to read, and where each column of the result comes
 * from.
 */
#ifndef PAIL_QUERY_SELECT_H
#define PAIL_QUERY_SELECT_H

#include "cql/protocol/reply.h"
#include "query/where.h"
#include "table/table.h"

typedef enum ColumnSource { FROM_ROW, FROM_TENANT, FROM_TOKEN } ColumnSource;

typedef struct ResultColumn {
    Bytes name;
    SelectorKind kind;
    ColumnSource source;
    size_t index;     /* in the row that is read, or in the tenant */
    const Type *type; /* of an aggregate */
} ResultColumn;

typedef struct Select {
    Table *table;
    const Dml *dml;
    Where where;
    Projection projection; /* without its values */
    size_t *markers;       /* those that stand in its selectors */
    size_t marker_count;
    ResultColumn *columns;
    size_t column_count;
    bool is_json;
    bool is_aggregate;
    bool reverse;
    bool sorts_tenants_together; /* IN with ORDER BY */
} Select;

/*
 * The table, the statement and the WHERE are set, and the rest is zero. `result` is what the
 * database says that the statement gives, were it without JSON. Fails as where_compile does.
 */
Status select_compile(Select *select, const Metadata *result, Arena *arena, Error *error);

/*
 * The part of select_compile that settles the order and needs no database. pail explain uses it
 * alone.
 */
Status select_compile_order(Select *select, Error *error);

/* Follows select_compile if the statement is addressed to a view. `view` is that view's key. */
Status select_through_view(Select *select, const Schema *view, Error *error);

#endif
