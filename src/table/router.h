/* Looks up a tenant's route: in memory where it can, and otherwise in the registry. */
#ifndef PAIL_TABLE_ROUTER_H
#define PAIL_TABLE_ROUTER_H

#include "table/route.h"

Router *router_new(void);
void router_free(Router *router);

/*
 * Only inside a request, and good until it ends. A NULL tenant gives the table's default. The
 * route lives in the arena. May yield.
 */
Status route_for_reading(Table *table, const Cell *tenant, Arena *arena, Route *route,
                         Error *error);

/*
 * route_for_reading for a request that will write rows in `span`. It calls off any resize that
 * needs that time to be empty: see catalog/empty_resize.c.
 */
Status route_for_writing(Table *table, const Cell *tenant, Span span, Arena *arena, Route *route,
                         Error *error);

/* The route as it is now, for planning and for display. A request of its own. */
Status route_look_up(Table *table, const Cell *tenant, Arena *arena, Route *route, Error *error);

/* The default width of time to come, or where that is in the origin, the one of migrations. */
Status route_default_width(Table *table, Width *width, Error *error);

/* Has the next lookup read the registry. Does not yield. */
void route_forget(Table *table, Bytes key);

#endif
