/*
 * Keeps an expiry from taking what is to be kept. An expiry has its record before it looks at the
 * holds and the retention, and each of those has its own before it looks at the moves, so at least
 * one of the two sees the other. Both calls may yield, and neither is a request.
 */
#ifndef PAIL_MOVE_RUN_EXPIRY_GUARD_H
#define PAIL_MOVE_RUN_EXPIRY_GUARD_H

#include "move/record/move.h"
#include "table/route.h"
#include "table/table.h"

/* For one that has claimed its time. Takes tenants out of it, or says why it must not go on. */
Status expiry_prepare(Table *table, const Move *move, Arena *arena, const char **objection,
                      Error *error);

/* What the move takes of a tenant, by the registry itself. NULL unless it has claimed its time. */
Status expiry_read_tenant_move(Table *table, const Move *move, Bytes key, Arena *arena,
                               Registration *own, const TenantMove **tenant_move, Error *error);

#endif
