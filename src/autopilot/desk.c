#include "autopilot/desk.h"

#include "table/tenants.h"

/* Closing a bucket moves next to no rows and cannot wait, so rewrites leave room for it. */
enum { MOST_REWRITES = 3, MOST_MOVES = 8 };

Situation desk_situation(const Desk *desk)
{
    return (Situation){desk->table->definition.target, desk->rules.hot_rate, clock_wall_millis()};
}

Status desk_read_moves(Desk *desk, Error *error)
{
    if (!desk->has_moves) {
        TRY(moves_read(desk->table->store, false, desk->arena, &desk->moves, error));
    }
    desk->has_moves = true;
    return STATUS_OK;
}

Status desk_has_room(Desk *desk, Measure measure, bool *has_room, Error *error)
{
    size_t running = 0;

    TRY(desk_read_moves(desk, error));
    for (size_t i = 0; i < desk->moves.count; i++) {
        const Move *move = &desk->moves.items[i];

        running += move->by_autopilot && !move->paused && !move_is_at_rest(move);
    }
    *has_room = running < (measure == MEASURE_CLOSE ? MOST_MOVES : MOST_REWRITES);
    return STATUS_OK;
}

static Status file(Desk *desk, const Subject *subject, Arena *arena, Error *error)
{
    Table *table = desk->table;
    const Cell *tenant = registry_tenant(table, subject->key, arena);
    Case filed;

    TRY(docket_read(table->store, table->definition.id, subject, arena, &filed, error));
    if (filed.standing != STANDING_NONE) {
        return STATUS_OK;
    }
    filed.tenant = arena_string(arena, tenant_show(table, tenant, arena));
    filed.standing = STANDING_WAITING;
    filed.at = clock_wall_millis();
    desk->has_filed = true;
    return docket_write(table->store, table->definition.id, &filed, error);
}

Status desk_file(Desk *desk, const Subject *subject, Error *error)
{
    Arena arena = {0};
    Status status = file(desk, subject, &arena, error);

    arena_destroy(&arena);
    return status;
}
