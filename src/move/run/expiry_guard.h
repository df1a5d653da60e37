/*
 * Keeps an expiry from dropping rows that a legal hold or a retention rule protects. An expiry
 * stores its record before it reads the holds and rules, and a hold or rule is stored before it
 * reads the moves, so at least one of the two sees the other. Both calls may yield, and neither is
 * inside a request.
 */
#ifndef PAIL_MOVE_RUN_EXPIRY_GUARD_H
#define PAIL_MOVE_RUN_EXPIRY_GUARD_H

#include "move/record/move.h"
#include "table/route.h"
#include "table/table.h"

/*
 * For an expiry that has claimed its time: exempts the protected tenants from it, or sets
 * `objection` if it must not go on at all.
 */
Status expiry_prepare(Table *table, const Move *move, Arena *arena, const char **objection,
                      Error *error);

/*
 * Reads a tenant's part of the move from the registry, bypassing the route cache. Gives NULL unless
 * the move has claimed its time.
 */
Status expiry_read_tenant_move(Table *table, const Move *move, Bytes key, Arena *arena,
                               Registration *own, const TenantMove **tenant_move, Error *error);

#endif
