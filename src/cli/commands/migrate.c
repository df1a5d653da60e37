/* pail migrate */
#include "cli/command.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/preview.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "move/plan/migration.h"
#include "move/plan/proposal.h"
#include "runtime/show.h"
#include "store/cassandra/cassandra.h"
#include "table/tenants.h"

typedef struct Migration {
    Session *session;
    Span span;
    const char *asked;
    bool takes_all;
    Tenants tenants; /* that get a move of their own */
    size_t move_count;
} Migration;

static Status choose_tenants(Migration *migration, Error *error)
{
    Session *session = migration->session;
    bool takes_wide = session_option(session, OPTION_WIDE) != NULL;
    const Cell *tenant;

    if (takes_wide) {
        terminal_show_progress(&(Progress){.activity = "measuring"});
        TRY(migration_find_wide(session->table, &session->arena, &migration->tenants, error));
        terminal_clear_progress();
    } else if (!migration->takes_all) {
        TRY(selection_tenant(session, true, &tenant, error));
        selection_warn_if_unknown(session, tenant);
        ARENA_PUSH(&session->arena, migration->tenants.items, migration->tenants.count, tenant);
    }
    return STATUS_OK;
}

static Status print_forecast(Migration *migration, const TableInfo *table_info, const char *hazards,
                             Error *error)
{
    Session *session = migration->session;
    Table *table = session->table;
    Forecast forecast = {0};
    uint64_t max_rate = 0;

    TRY(option_max_rate(&session->arguments, &max_rate, error));
    for (size_t i = 0; i < migration->tenants.count; i++) {
        TRY(forecast_add(table, migration->tenants.items[i], migration->span, &forecast, error));
    }
    if (migration->takes_all) {
        TRY(forecast_add(table, NULL, migration->span, &forecast, error));
    }
    if (migration->takes_all && forecast.is_estimate &&
        table_info->estimated_bytes > forecast.size.bytes) {
        uint64_t row_bytes = forecast.size.bytes / MAX_OF(forecast.size.rows, 1);

        forecast.size =
            (Size){table_info->estimated_bytes / MAX_OF(row_bytes, 1), table_info->estimated_bytes};
    }

    preview_print_tables(session, &table->definition);
    for (size_t i = 0; i < migration->tenants.count; i++) {
        Bytes shown = tenant_show(table, migration->tenants.items[i], &session->arena);

        printf("tenant:          %s\n", show_printable(shown, &session->arena));
    }
    preview_print_cost(&forecast, max_rate);
    printf("what would break:%s%s", hazards != NULL ? "\n" : " nothing that pail can see\n",
           hazards != NULL ? hazards : "");
    return STATUS_OK;
}

static Status propose_migration(Session *session, const void *context, Move *proposal, Error *error)
{
    const Migration *migration = context;

    return proposal_migrate(session->table, migration->span, &session->arena, proposal, error);
}

static Status migrate(Migration *migration, const Cell *tenant, Error *error)
{
    Session *session = migration->session;
    Move move =
        proposal_begin(session->table, tenant, MOVE_MIGRATE, migration->asked, &session->arena);

    TRY(moving_carry_out(session, propose_migration, migration, &move, error));
    if (move.id != 0) {
        migration->move_count++;
        puts(moving_describe(&move, &session->arena));
        fflush(stdout);
    }
    return STATUS_OK;
}

static Status migrate_chosen(Migration *migration, Error *error)
{
    if (migration->takes_all) {
        TRY(migrate(migration, NULL, error));
        TRY(migration_find_left_behind(migration->session->table, migration->span,
                                       &migration->session->arena, &migration->tenants, error));
    }
    for (size_t i = 0; i < migration->tenants.count; i++) {
        TRY(migrate(migration, migration->tenants.items[i], error));
    }
    if (migration->move_count == 0) {
        puts("nothing of that is in the origin");
    }
    return STATUS_OK;
}

static Status run_migrate(Session *session, Error *error)
{
    Migration migration = {
        .session = session,
        .span = SPAN_ALL,
        .asked = moving_with_range(session, "out of the origin"),
        .takes_all = session_option(session, OPTION_ALL) != NULL,
    };
    TableInfo table_info;
    const char *hazards;
    int choices = migration.takes_all + (session_option(session, OPTION_WIDE) != NULL) +
                  (session_option(session, OPTION_TENANT) != NULL);

    if (choices != 1) {
        return MISUSE(error, "give one of --tenant V, --wide and --all");
    }
    TRY(selection_span(session, &migration.span, error));
    TRY(session_open_table(session, error));
    TRY(moving_check_options(session, error));
    TRY(migration_hazards(session->table, &session->arena, &table_info, &hazards, error));
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        TRY(choose_tenants(&migration, error));
        return print_forecast(&migration, &table_info, hazards, error);
    }
    TRY(preview_acknowledge(session, hazards, "migrate in spite of that", error));
    TRY(choose_tenants(&migration, error));
    return migrate_chosen(&migration, error);
}

const Command migrate_command = {
    .name = "migrate",
    .synopsis = "TABLE --tenant V | --wide | --all [--from T] [--to T] [--dry-run]",
    .summary = "move an adopted table's rows into buckets",
    .description =
        "Moves one tenant, those over the target, or all out of the origin, while the table is in\n"
        "use. Each gets the widest widths that fit the target. The origin is kept until you run\n"
        "pail move ID reclaim. After a kill, the same command takes the move up.",
    .examples = "  pail migrate app.events --wide --dry-run\n"
                "  pail migrate app.events --tenant acme --from now\n"
                "  pail migrate app.events --all --max-rate 20000 --detach",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(WIDE) | WITH(ALL) | RANGE_OPTIONS | WITH(DRY_RUN) |
               (MOVE_OPTIONS & ~WITH(KEEP)),
    .run = run_migrate,
};
