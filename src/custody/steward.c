#include "custody/steward.h"

#include "custody/pruning.h"
#include "runtime/log.h"
#include "table/shelf.h"

enum { NAP = 250, LONGEST_LOOK_PERIOD = 30000 };

static Status claim_turn(Table *table, Millis period, bool *is_ours, Error *error)
{
    Instant now = clock_wall_millis();
    Logbook logbook;

    TRY(logbook_read(table, &logbook, error));
    if (logbook.last_run > now - period && logbook.last_run < now + period) {
        return STATUS_OK;
    }
    logbook.last_run = now;

    Status status = logbook_write(table, &logbook, error);

    *is_ours = status == STATUS_OK;
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static Status tend_table(Table *table, Millis period, Arena *arena, Error *error)
{
    Pruning pruning = {{table, mover_usual_settings(table->store), USUAL_PRUNING_RATE}};
    const Retention *retention = &pruning.retention;
    bool is_ours = false;

    TRY(retention_read(table, arena, &pruning.retention, error));
    if (retention->usual != KEEP_UNSET || retention->count > 0 ||
        schema_default_ttl(table->schema) > 0) {
        TRY(claim_turn(table, period, &is_ours, error));
    }
    if (!is_ours) {
        return STATUS_OK;
    }
    TRY(pruning_survey(&pruning, error));
    TRY(pruning_carry_out(&pruning, error));
    log_write(LEVEL_INFO, "retention", "retention has run",
              json_pack("{s:s, s:I, s:I, s:I, s:I}", /* clang-format off */
                  "table", table->name,
                  "expired_buckets", (json_int_t)pruning.bucket_counts[VERDICT_EXPIRED],
                  "empty_buckets", (json_int_t)pruning.bucket_counts[VERDICT_EMPTY],
                  "trimmed_tenants", (json_int_t)pruning.trimmed_count,
                  "swept_entries", (json_int_t)pruning.swept_count /* clang-format on */
                        ));
    return STATUS_OK;
}

/* A store that is away is told of by others. */
static void make_round(Shelf *shelf, Millis period, Arena *arena)
{
    ShelfList tables = {0};
    Error error;

    if (node_join(shelf->node, &error) != STATUS_OK ||
        shelf_list(shelf, arena, &tables, &error) != STATUS_OK) {
        return;
    }
    for (size_t i = 0; i < tables.count && !shelf->node->is_stopping; i++) {
        Table *table;

        if (shelf_take(shelf, tables.items[i].name, &table, &error) != STATUS_OK) {
            continue;
        }
        if (tend_table(table, period, arena, &error) != STATUS_OK && !shelf->node->is_stopping) {
            log_write(LEVEL_ERROR, "retention", "retention has failed: pail retain says why",
                      json_pack("{s:s}", "table", table->name));
        }
        shelf_release(shelf, table);
    }
}

void steward_run(Node *node, Millis period)
{
    Millis look_period = MIN_OF(period, LONGEST_LOOK_PERIOD);
    Millis next_look = clock_after(look_period);
    Shelf shelf = {node};

    while (!node->is_stopping) {
        if (clock_steady() >= next_look) {
            Arena arena = {0};

            make_round(&shelf, period, &arena);
            arena_destroy(&arena);
            next_look = clock_after(look_period);
        }
        fiber_sleep(NAP);
    }
    shelf_destroy(&shelf);
}
