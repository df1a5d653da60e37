/* pail migrate */
#include "cli/command.h"
#include "cli/moving.h"
#include "cli/preview.h"
#include "cli/quantity.h"
#include "cli/selection.h"
#include "cli/terminal.h"
#include "move/proposal.h"
#include "table/tenants.h"

typedef struct Migration {
    Session *session;
    Span span;
    const char *asked;
    bool takes_all;
    const Cell **tenants; /* that get a move of their own */
    size_t tenant_count;
    size_t move_count;
} Migration;

static void add_tenant(Migration *migration, const Cell *tenant)
{
    Session *session = migration->session;
    const Cell *copy = cells_copy(&session->arena, tenant, session->table->schema->partition_count);

    ARENA_PUSH(&session->arena, migration->tenants, migration->tenant_count, copy);
}

static Status add_if_wide(void *context, const Cell *tenant, Error *error)
{
    Migration *migration = context;
    bool is_wide;

    terminal_show_progress(&(Progress){.activity = "measuring"});
    TRY(forecast_is_wide(migration->session->table, tenant, &is_wide, error));
    if (is_wide) {
        add_tenant(migration, tenant);
    }
    return STATUS_OK;
}

/* A rollback can leave a tenant in the origin by its own record, whatever the default does. */
static Status add_if_left_behind(void *context, const ControlRecord *record, Error *error)
{
    Migration *migration = context;
    Table *table = migration->session->table;
    Arena arena = {0};
    const Cell *tenant = registry_tenant(table, record->key, &arena);
    Registration own;
    Status status = registry_read(table, record->key, &arena, &own, error);

    if (status == STATUS_OK && tenant != NULL &&
        layout_find(layout_at_home(own.overrides, HOME_ORIGIN, &arena), migration->span, false)) {
        add_tenant(migration, tenant);
    }
    arena_destroy(&arena);
    return status;
}

static Status choose_tenants(Migration *migration, Error *error)
{
    Session *session = migration->session;
    bool takes_wide = session_option(session, OPTION_WIDE) != NULL;
    const Cell *tenant;

    if (takes_wide) {
        TRY(tenants_each(session->table, ALL_TENANTS, add_if_wide, migration, error));
        terminal_clear_progress();
    } else if (!migration->takes_all) {
        TRY(selection_tenant(session, true, &tenant, error));
        add_tenant(migration, tenant);
    }
    return STATUS_OK;
}

static Status print_forecast(Migration *migration, const Surroundings *surroundings,
                             const char *hazards, Error *error)
{
    Session *session = migration->session;
    Table *table = session->table;
    Forecast forecast = {0};
    uint64_t max_rate = 0;

    TRY(option_count(&session->arguments, OPTION_MAX_RATE, 0, INT32_MAX, &max_rate, error));
    for (size_t i = 0; i < migration->tenant_count; i++) {
        TRY(forecast_add(table, migration->tenants[i], migration->span, &forecast, error));
    }
    if (migration->takes_all) {
        TRY(forecast_add(table, NULL, migration->span, &forecast, error));
    }
    if (migration->takes_all && forecast.is_estimate &&
        surroundings->estimated_bytes > forecast.size.bytes) {
        uint64_t row_bytes = forecast.size.bytes / MAX_OF(forecast.size.rows, 1);

        forecast.size = (Size){surroundings->estimated_bytes / MAX_OF(row_bytes, 1),
                               surroundings->estimated_bytes};
    }

    preview_print_tables(session, &table->definition);
    for (size_t i = 0; i < migration->tenant_count; i++) {
        Bytes shown = tenant_show(table, migration->tenants[i], &session->arena);

        printf("tenant:          %s\n", show_printable(shown, &session->arena));
    }
    preview_print_cost(&forecast, max_rate);
    printf("what would break:%s%s", hazards != NULL ? "\n" : " nothing that pail can see\n",
           hazards != NULL ? hazards : "");
    return STATUS_OK;
}

static Status find_hazards(Session *session, const Surroundings *surroundings, const char **hazards,
                           Error *error)
{
    const char *around = preview_hazards(surroundings, &session->arena);

    TRY(preview_objections(session, &session->table->definition, hazards, error));
    if (around != NULL) {
        *hazards = arena_printf(&session->arena, "%s%s", *hazards != NULL ? *hazards : "", around);
    }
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
        TRY(registry_each(migration->session->table, add_if_left_behind, migration, error));
    }
    for (size_t i = 0; i < migration->tenant_count; i++) {
        TRY(migrate(migration, migration->tenants[i], error));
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
    Surroundings surroundings;
    const char *hazards;
    int choices = migration.takes_all + (session_option(session, OPTION_WIDE) != NULL) +
                  (session_option(session, OPTION_TENANT) != NULL);

    if (choices != 1) {
        return MISUSE(error, "give one of --tenant V, --wide and --all");
    }
    TRY(moving_read_span(session, &migration.span, error));
    TRY(session_open_table(session, error));
    TRY(moving_check_options(session, error));

    Table *table = session->table;
    if (!table->definition.adopted) {
        return FAIL(error,
                    "pail made %s, so no row is in an origin: pail width and pail split change "
                    "its buckets",
                    table->name);
    }
    TRY(table->store->operations->survey(table->store, table->schema, &session->arena,
                                         &surroundings, error));
    TRY(find_hazards(session, &surroundings, &hazards, error));
    if (session_option(session, OPTION_DRY_RUN) != NULL) {
        TRY(choose_tenants(&migration, error));
        return print_forecast(&migration, &surroundings, hazards, error);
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
