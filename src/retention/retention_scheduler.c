#include "retention/retention_scheduler.h"

#include "catalog/table_cache.h"
#include "retention/retention_run.h"
#include "runtime/log.h"

enum { POLL_PERIOD = 250, LONGEST_CHECK_PERIOD = 30000 };

static Status claim_turn(Table *table, Millis period, bool *is_ours, Error *error)
{
    Instant now = clock_wall_millis();
    RetentionState state;

    TRY(retention_state_read(table, &state, error));
    if (state.last_run > now - period && state.last_run < now + period) {
        return STATUS_OK;
    }
    state.last_run = now;

    Status status = retention_state_write(table, &state, error);

    *is_ours = status == STATUS_OK;
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static Status run_if_due(Table *table, Millis period, Arena *arena, Error *error)
{
    RetentionRun run = {
        {table, move_worker_default_settings(table->store), DEFAULT_RETENTION_RATE}};
    const Retention *retention = &run.retention;
    bool is_ours = false;

    TRY(retention_read(table, arena, &run.retention, error));
    if (retention->usual != KEEP_UNSET || retention->count > 0 ||
        schema_default_ttl(table->schema) > 0) {
        TRY(claim_turn(table, period, &is_ours, error));
    }
    if (!is_ours) {
        return STATUS_OK;
    }
    TRY(retention_run_survey(&run, error));
    TRY(retention_run_apply(&run, error));
    log_write(LEVEL_INFO, "retention", "retention has run",
              json_pack("{s:s, s:I, s:I, s:I, s:I}", /* clang-format off */
                  "table", table->name,
                  "expired_buckets", (json_int_t)run.bucket_counts[VERDICT_EXPIRED],
                  "empty_buckets", (json_int_t)run.bucket_counts[VERDICT_EMPTY],
                  "trimmed_tenants", (json_int_t)run.trimmed_count,
                  "swept_entries", (json_int_t)run.swept_count /* clang-format on */
                        ));
    return STATUS_OK;
}

/* An unreachable store is not logged here, because other loops report it. */
static void check_tables(TableCache *cache, Millis period)
{
    ScopedArena arena = {0};
    TableCacheList tables = {0};
    Error error;

    if (process_join(cache->process, &error) != STATUS_OK ||
        table_cache_list(cache, &arena, &tables, &error) != STATUS_OK) {
        return;
    }
    for (size_t i = 0; i < tables.count && !cache->process->is_stopping; i++) {
        Table *table;

        if (table_cache_take(cache, tables.items[i].name, &table, &error) != STATUS_OK) {
            continue;
        }
        if (run_if_due(table, period, &arena, &error) != STATUS_OK &&
            !cache->process->is_stopping) {
            log_write(LEVEL_ERROR, "retention", "retention has failed: pail retain says why",
                      json_pack("{s:s}", "table", table->name));
        }
        table_cache_release(table);
    }
}

void retention_scheduler_run(Process *process, Millis period)
{
    Millis check_period = MIN_OF(period, LONGEST_CHECK_PERIOD);
    Millis next_check = clock_after(check_period);
    TableCache cache = {process};

    while (!process->is_stopping) {
        if (clock_steady() >= next_check) {
            check_tables(&cache, period);
            next_check = clock_after(check_period);
        }
        fiber_sleep(POLL_PERIOD);
    }
    table_cache_destroy(&cache);
}
