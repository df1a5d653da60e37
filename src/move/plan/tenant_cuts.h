/*
 * Protects busy tenants' narrow buckets from a change of the default width. A table-wide migration
 * gives such tenants narrower cuts within the default's generation, so a new default would replace
 * them. They are first copied into the tenants' own overrides, which changes no route.
 */
#ifndef PAIL_MOVE_PLAN_TENANT_CUTS_H
#define PAIL_MOVE_PLAN_TENANT_CUTS_H

#include "table/table.h"

/* Copies each such cut in the span that is narrower than the new one. May yield. */
Status tenant_cuts_keep(Table *table, Span span, Cut cut, Error *error);

#endif
