#include "autopilot/patrol.h"

#include "autopilot/judge.h"
#include "autopilot/watchlist.h"

#define JOURNAL_LIFE (400 * MILLIS_PER_DAY)

static Status look_at_tenant(void *context, const ControlRecord *record, Error *error)
{
    Desk *desk = context;
    Arena arena = {0};
    Hearing hearing = {desk,
                       {MATTER_LULL, record->key},
                       registry_tenant(desk->table, record->key, &arena),
                       &arena};
    Status status = STATUS_OK;

    if (hearing.tenant != NULL && !desk->table->node->is_stopping) {
        status = judge_subject(&hearing, false, error);
    }
    if (status == STATUS_OK && hearing.decision.measure != MEASURE_NONE) {
        status = desk_file(desk, &hearing.subject, error);
    }
    arena_destroy(&arena);
    fiber_share();
    return status;
}

Status patrol_watchlist(Desk *desk, Error *error)
{
    Watchlist list;

    TRY(table_refresh(desk->table, error));
    TRY(watchlist_read(desk->table, desk->arena, &list, error));
    for (size_t i = 0; i < list.count && list.items[i].fullness > 1; i++) {
        const Watched *watched = &list.items[i];

        TRY(desk_file(desk, &(Subject){MATTER_BUCKET, watched->key, watched->usage.bucket}, error));
    }
    return STATUS_OK;
}

Status patrol_table(Desk *desk, Error *error)
{
    Table *table = desk->table;

    TRY(registry_each(table, look_at_tenant, desk, error));
    TRY(journal_forget(table->store, table->definition.id, clock_wall_millis() - JOURNAL_LIFE,
                       error));
    return patrol_watchlist(desk, error);
}
