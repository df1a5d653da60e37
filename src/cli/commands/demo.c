/* pail demo: makes up a consent log, and imports it as any other file would be. */
#include "catalog/catalog.h"
#include "cli/commands/commands.h"
#include "cli/commands/demo_traffic.h"
#include "cli/option_values.h"
#include "cli/reports/import_report.h"
#include "cli/server.h"
#include "cli/terminal.h"
#include "cql/text/time_format.h"
#include "runtime/file.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum {
    DEFAULT_ROWS = 300000,
    MOST_ROWS = 100000000,
    SMALL_TENANTS = 500,
    ROWS_PER_TARGET = 150, /* the target is scaled down with the log */
    SMALLEST_TARGET = 50,
    PEOPLE = 200000,
};

static const char table_name[] = "consent_demo";

/* The same log every time, so that running the demo again changes nothing. */
typedef struct Generator {
    unsigned short state[3];
    Buffer text;
} Generator;

static const char *pick(Generator *generator, const char *const *choices, size_t count)
{
    return choices[(size_t)nrand48(generator->state) % count];
}

/* One tenant has half of the rows, and the rest fall off as 1/rank. */
static void add_tenant(Generator *generator)
{
    if (erand48(generator->state) < 0.5) {
        buffer_add_string(&generator->text, "megacorp");
    } else {
        double rank = pow(SMALL_TENANTS + 1, erand48(generator->state));

        buffer_printf(&generator->text, "shop-%03d", (int)rank);
    }
}

static void add_row(Generator *generator, uint64_t number)
{
    static const char *const purposes[] = {"analytics", "marketing", "personalisation", "sharing"};
    static const char *const actions[] = {"granted", "granted", "granted", "withdrawn"};
    const int64_t start = calendar_days((Date){2025, 1, 1}) * MILLIS_PER_DAY;
    Buffer *text = &generator->text;

    /* Traffic grows through the year. */
    double share_of_year = sqrt(erand48(generator->state));
    add_tenant(generator);
    buffer_add_byte(text, ',');
    timestamp_format(start + (int64_t)(share_of_year * 365 * MILLIS_PER_DAY), text);
    buffer_printf(text, ",c%08llu", (unsigned long long)number);
    buffer_printf(text, ",person-%06ld", nrand48(generator->state) % PEOPLE);
    buffer_printf(text, ",%s", pick(generator, purposes, COUNT_OF(purposes)));
    buffer_printf(text, ",%s\n", pick(generator, actions, COUNT_OF(actions)));
}

static Status write_log(int descriptor, uint64_t row_count, Error *error)
{
    Generator generator = {.state = {2, 0, 25}};
    Status status = STATUS_OK;

    buffer_add_string(&generator.text, "tenant,at,id,person,purpose,action\n");
    for (uint64_t number = 1; status == STATUS_OK && number <= row_count; number++) {
        add_row(&generator, number);
        if (generator.text.size >= MIB || number == row_count) {
            status = file_write(descriptor, buffer_bytes(&generator.text), error);
            generator.text.size = 0;
        }
    }
    buffer_destroy(&generator.text);
    return status;
}

static Status plan_table(Session *session, uint64_t row_count, ImportSettings *settings,
                         Error *error)
{
    const char *tenant_column = "tenant";
    Schema schema = {.name = table_name};
    Definition existing;

    TRY(definition_read(session->store, table_name, &session->arena, &existing, error));
    if (existing.state == TABLE_READY) {
        TRY(session_switch_table(session, table_name, error));
        settings->table = session->table;
        return STATUS_OK;
    }
    TRY(mapping_start_schema(&schema, (NameList){&tenant_column, 1}, "at", "id", &session->arena,
                             error));
    settings->definition = definition_of_schema(schema);
    settings->definition.reference = "person";
    settings->definition.target.rows = MAX_OF(row_count / ROWS_PER_TARGET, SMALLEST_TARGET);
    return catalog_prepare(session->store, NULL, NULL, error);
}

static void suggest_commands(const Session *session)
{
    static const char *const suggestions[] = {
        "latest consent_demo --tenant megacorp -n 5",
        "width consent_demo",
        "partitions consent_demo --tenant shop-001",
        "export consent_demo --tenant shop-100 --from 2025-12",
        "drop consent_demo",
    };
    const char *database = session_option(session, OPTION_DB);

    printf("\nThe table is in %s. Try:\n", session_database(session));
    for (size_t i = 0; i < COUNT_OF(suggestions); i++) {
        printf("  %s %s%s%s\n", program_invocation_name, suggestions[i],
               database != NULL ? " --db " : "", database != NULL ? database : "");
    }
}

static Status import_log(Session *session, int descriptor, uint64_t row_count, Error *error)
{
    ImportReport report;
    ImportSettings settings = {
        .path = arena_printf(&session->arena, "/dev/fd/%d", descriptor),
        .tell = terminal_tell,
        .listen = terminal_show_progress,
    };

    TRY(write_log(descriptor, row_count, error));
    TRY(session_connect(session, true, error));
    TRY(plan_table(session, row_count, &settings, error));
    TRY(import_run(&session->process, &settings, &session->arena, &report, error));

    puts("A made-up consent log of one year, in which one tenant has half of the rows.\n");
    import_report_print(table_name, &report);
    suggest_commands(session);
    return STATUS_OK;
}

static Status serve(Session *session, ServerSettings *settings, Error *error)
{
    if (session->table == NULL) {
        TRY(session_switch_table(session, table_name, error));
    }
    process_leave(&session->process); /* so that its next lease is that of a server */
    printf("\nThe dashboard is at http://%s/ until you press Ctrl-C.\n",
           address_text(&settings->http_address).text);
    fflush(stdout);
    return server_run(session, settings, error);
}

static Status run_demo(Session *session, Error *error)
{
    bool serves = session_option(session, OPTION_SERVE) || session_option(session, OPTION_HTTP);
    ServerSettings server = {
        .has_http = true, .autopilot_settings.acts = true, .extra_task = demo_send_traffic};
    uint64_t row_count = DEFAULT_ROWS;
    int descriptor;

    if (session_is_on_cluster(session)) {
        return MISUSE(error, "the demo runs on SQLite: give --db FILE");
    }
    TRY(option_count(&session->arguments, OPTION_ROWS, 1, MOST_ROWS, &row_count, error));
    TRY(server_settings_read(session, &server, error));
    TRY(file_open_temporary(&descriptor, error));
    Status status = import_log(session, descriptor, row_count, error);

    close(descriptor);
    TRY(status);
    return serves ? serve(session, &server, error) : STATUS_OK;
}

const Command demo_command = {
    .name = "demo",
    .synopsis = "[--serve]",
    .summary = "try pail on a made-up log in which one tenant has half of the rows",
    .description =
        "Makes up a consent log, imports it into the SQLite table consent_demo, and shows the\n"
        "largest partition before and after. The target is scaled down to suit the small log.\n"
        "With --serve it then shows the dashboard, with live traffic.",
    .examples = "  pail demo\n"
                "  pail demo --serve\n"
                "  pail demo --rows 2000000 --db demo.db",
    .options = WITH(ROWS) | WITH(SERVE) | WITH(HTTP) | WITH(TOKENS) | WITH(AUTOPILOT) | WITH(YES),
    .run = run_demo,
};
