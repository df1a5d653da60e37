#include "autopilot/loop/periodic_scan.h"

#include "autopilot/loop/evaluation.h"
#include "autopilot/stats/watchlist.h"

#define DECISION_LOG_LIFE (400 * MILLIS_PER_DAY)

static Status look_at_tenant(void *context, const ControlRecord *record, Error *error)
{
    RoundContext *round = context;
    Arena arena = {0};
    Evaluation evaluation = {round,
                             {SUBJECT_QUIET_CHECK, record->key},
                             registry_tenant(round->table, record->key, &arena),
                             &arena};
    Status status = STATUS_OK;

    if (evaluation.tenant != NULL && !round->table->process->is_stopping) {
        status = evaluate_subject(&evaluation, false, error);
    }
    if (status == STATUS_OK && evaluation.decision.action_kind != ACTION_NONE) {
        status = round_queue_subject(round, &evaluation.subject, error);
    }
    arena_destroy(&arena);
    fiber_share();
    return status;
}

Status periodic_scan_watchlist(RoundContext *round, Error *error)
{
    Watchlist list;

    TRY(table_refresh(round->table, error));
    TRY(watchlist_read(round->table, round->arena, &list, error));
    for (size_t i = 0; i < list.count && list.items[i].fullness > 1; i++) {
        const Watched *watched = &list.items[i];

        TRY(round_queue_subject(
            round, &(Subject){SUBJECT_BUCKET, watched->key, watched->usage.bucket}, error));
    }
    return STATUS_OK;
}

Status periodic_scan_table(RoundContext *round, Error *error)
{
    Table *table = round->table;

    TRY(registry_each(table, look_at_tenant, round, error));
    TRY(decision_log_forget(table->store, table->definition.id,
                            clock_wall_millis() - DECISION_LOG_LIFE, error));
    return periodic_scan_watchlist(round, error);
}
