/*
 * Lists the partitions that a statement would open, in order, for pail explain. It changes nothing.
 */
#ifndef PAIL_QUERY_EXPLAIN_H
#define PAIL_QUERY_EXPLAIN_H

#include "cql/parser/dml.h"
#include "table/table.h"

/* Lasts for its visit. */
typedef struct Opened {
    const Cell *tenant;
    const Schema *relation;
    const char *bucket; /* its label; or which slot of the references */
    int64_t part;
} Opened;

typedef Status OpenedVisitor(void *context, const Opened *opened, Error *error);

/*
 * The statement has no markers. Rows are read only to see where a LIMIT or a search ends. May
 * yield.
 */
Status explain_statement(Table *table, const Dml *dml, OpenedVisitor *visit, void *context,
                         Error *error);

#endif
