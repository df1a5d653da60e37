/* Where a tenant's rows and references are, from the registry or from memory. */
#ifndef PAIL_TABLE_ROUTE_H
#define PAIL_TABLE_ROUTE_H

#include "table/registry.h"

/* How many partitions a tenant's references are spread over, unless it has been given more. */
enum { FIRST_SLOT_COUNT = 4096 };

typedef struct Route {
    Layout layout;
    const uint32_t *slot_counts; /* each that the tenant has had; new entries use the last */
    size_t slot_count_count;
} Route;

RouteCache *route_cache_new(void);
void route_cache_free(RouteCache *cache);

/*
 * Only inside a request, and good until it ends. A NULL tenant gives the table's default. The
 * route lives in the arena. May yield.
 */
Status route_for_reading(Table *table, const Cell *tenant, Arena *arena, Route *route,
                         Error *error);

/* The same for a request that will put rows in `span`, which calls off any recut of that time. */
Status route_for_writing(Table *table, const Cell *tenant, Span span, Arena *arena, Route *route,
                         Error *error);

/* The route as it is now, for planning and for display. A request of its own. */
Status route_look_up(Table *table, const Cell *tenant, Arena *arena, Route *route, Error *error);

#endif
