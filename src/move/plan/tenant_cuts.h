/*
 * A table-wide migration gives a busy tenant narrower cuts as part of the default's own generation.
 * A new default would sweep those away, so they first become the tenant's own. No route changes.
 */
#ifndef PAIL_MOVE_PLAN_TENANT_CUTS_H
#define PAIL_MOVE_PLAN_TENANT_CUTS_H

#include "table/table.h"

/* Keeps, within the span, each such cut that is narrower than the new one. May yield. */
Status tenant_cuts_keep(Table *table, Span span, Cut cut, Error *error);

#endif
