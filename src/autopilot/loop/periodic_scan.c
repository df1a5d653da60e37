#include "autopilot/loop/periodic_scan.h"

#include "autopilot/loop/decision_log.h"
#include "autopilot/loop/evaluation.h"
#include "autopilot/stats/watchlist.h"
#include "table/tenants.h"

#define DECISION_LOG_LIFE (400 * MILLIS_PER_DAY)

static Status check_if_quiet(void *context, const Cell *tenant, Bytes key, Arena *arena,
                             Error *error)
{
    RoundContext *round = context;
    Evaluation evaluation = {round, {SUBJECT_QUIET_CHECK, key}, tenant, arena};

    if (!round->table->process->is_stopping) {
        TRY(evaluate_subject(&evaluation, false, error));
    }
    if (evaluation.decision.action_kind != ACTION_NONE) {
        TRY(round_queue_subject(round, &evaluation.subject, error));
    }
    fiber_share();
    return STATUS_OK;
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

    TRY(tenants_each_registered(table, check_if_quiet, round, error));
    TRY(decision_log_forget(table->store, table->definition.id,
                            clock_wall_millis() - DECISION_LOG_LIFE, error));
    return periodic_scan_watchlist(round, error);
}
