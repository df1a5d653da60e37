#include "autopilot/patrol.h"

#include "autopilot/judge.h"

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

Status patrol_table(Desk *desk, Error *error)
{
    Table *table = desk->table;

    TRY(registry_each(table, look_at_tenant, desk, error));
    return journal_forget(table->store, table->definition.id, clock_wall_millis() - JOURNAL_LIFE,
                          error);
}
