/* pail advise */
#include "autopilot/advice/advisor.h"
#include "bulk/import/file_advice.h"
#include "catalog/open_table.h"
#include "cli/command.h"
#include "cli/commands/advice_report.h"
#include "cli/listing.h"
#include "cli/option_values.h"
#include "cli/selection.h"
#include "cli/table_options.h"
#include "cli/terminal.h"
#include "move/run/move_worker.h"
#include "runtime/show.h"
#include "store/cassandra/cassandra_store.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { CHANGES_AT_ONCE = 4 };

static const Heading headings[] = {
    {"tenant", TYPE_TEXT},          {"rows", TYPE_BIGINT},
    {"bytes", TYPE_BIGINT},         {"first", TYPE_TIMESTAMP},
    {"last", TYPE_TIMESTAMP},       {"monthly_rows", TYPE_BIGINT},
    {"monthly_bytes", TYPE_BIGINT}, {"width", TYPE_TEXT},
    {"shards", TYPE_BIGINT},        {"largest_rows", TYPE_BIGINT},
    {"largest_bytes", TYPE_BIGINT}, {"crossing", TYPE_TIMESTAMP},
    {"measured", TYPE_TEXT},        {0},
};

typedef struct Consultation {
    Session *session;
    uint64_t rows;
    Profile *changes;
    size_t change_count;
    size_t changed_count;
    uint64_t in_origin; /* tenants that need another width, and cannot be given it there */
} Consultation;

static Status list_profile(Session *session, const Profile *profile, Error *error)
{
    Arena arena = {.is_small = true};
    Size largest = profile->footprints[SCHEME_PRESENT].largest;
    Label width = width_name(profile->cut.width);
    Cell cells[] = {
        listing_text(profile->tenant),
        cell_of_bigint(&arena, (int64_t)profile->total.rows),
        cell_of_bigint(&arena, (int64_t)profile->total.bytes),
        cell_of_bigint(&arena, profile->span.from),
        cell_of_bigint(&arena, profile->span.to - 1),
        cell_of_bigint(&arena, (int64_t)profile->monthly.rows),
        cell_of_bigint(&arena, (int64_t)profile->monthly.bytes),
        listing_text(width.text),
        cell_of_bigint(&arena, profile->cut.shards),
        cell_of_bigint(&arena, (int64_t)largest.rows),
        cell_of_bigint(&arena, (int64_t)largest.bytes),
        profile->crossing == INSTANT_END ? CELL_NULL : cell_of_bigint(&arena, profile->crossing),
        listing_text(profile->is_estimate ? "sampled" : "exactly"),
    };
    Status status = listing_add(session, cells, error);

    arena_destroy(&arena);
    return status;
}

static Status take_profile(void *context, const Profile *profile, Error *error)
{
    Consultation *consultation = context;
    Session *session = consultation->session;
    Arena *arena = &session->arena;

    consultation->rows += profile->total.rows;
    terminal_show_progress(&(Progress){.activity = "measuring", .rows = consultation->rows});
    consultation->in_origin += profile->future.location == LOCATION_ORIGIN &&
                               !cuts_equal(profile->cut, profile->future.cut);
    if (advisor_would_change(profile)) {
        Profile kept = *profile;

        kept.key = arena_copy(arena, profile->key);
        kept.tenant = NULL;
        ARENA_PUSH(arena, consultation->changes, consultation->change_count, kept);
    }
    return session->printer == NULL ? STATUS_OK : list_profile(session, profile, error);
}

static Status measure_file(Session *session, AdviceOptions advice_options, Advice *advice,
                           Error *error)
{
    ImportSettings settings;

    if (session_option(session, OPTION_TENANT_COLUMN) == NULL ||
        session_option(session, OPTION_TIME_COLUMN) == NULL) {
        return MISUSE(error, "for a file, give --tenant-column and --time-column");
    }
    if (session_option(session, OPTION_APPLY) || session_option(session, OPTION_TENANT)) {
        return MISUSE(error, "--apply and --tenant are for a table: pail import makes one, with "
                             "the widths that it needs");
    }
    TRY(table_options_input(session, session_operand(session, 0), &settings, error));
    TRY(table_options_for_file(session, (Schema){.name = "file"}, &settings.definition, error));
    return file_advice_measure(&settings, advice_options, &session->arena, advice, error);
}

static Status open_managed(Session *session, const char *name, Error *error)
{
    Option given = session_first_given(session, TABLE_OPTIONS);

    TRY(session_switch_table(session, name, error));
    if (given != OPTION_COUNT) {
        return MISUSE(error, "pail manages %s, so it has its own --%s: pail set changes that", name,
                      option_specs[given].name);
    }
    return STATUS_OK;
}

/* A role that may read only its own table cannot look pail's tables up. */
static Status open_any(Session *session, Error *error)
{
    Definition *definition = ARENA_NEW(&session->arena, Definition);
    TableName name = {0};

    TRY(session_connect(session, false, error));
    session->process.settings.is_read_only = true;

    Status status = session_find_table(session, session_operand(session, 0), &name, error);
    if (status != STATUS_OK && error_code(error) != SERVER_UNAUTHORIZED) {
        return status;
    }
    if (status == STATUS_OK && name.found) {
        TRY(process_read_state(&session->process, error));
        return open_managed(session, name.full_name, error);
    }
    if (!session_is_on_cluster(session)) {
        return FAIL(error, "there is no table %s in %s: pail tables lists them", name.full_name,
                    session_database(session));
    }
    if (session_option(session, OPTION_APPLY) != NULL) {
        return FAIL(error,
                    "pail does not manage %s: pail adopt, and then pail migrate, give it "
                    "these widths",
                    name.full_name);
    }
    if (status != STATUS_OK) {
        terminal_tell("this role cannot read pail's control keyspace, so the table is taken for a "
                      "plain one");
    }
    TRY(table_options_for_origin(session, &name, definition, error));
    session->table = table_open_unmanaged(&session->process, definition);
    return STATUS_OK;
}

static Status measure_table(Session *session, AdviceOptions advice_options, Advice *advice,
                            Error *error)
{
    TRY(open_any(session, error));
    TRY(selection_tenant(session, false, &advice_options.tenant, error));
    return advisor_measure(session->table, advice_options, &session->arena, advice, error);
}

static Status change_one(void *argument, size_t index, Error *error)
{
    Consultation *consultation = argument;
    Table *table = consultation->session->table;
    MoveWorkerSettings settings = move_worker_default_settings(table->store);
    Arena arena = {0};
    Move move;
    Status status =
        advisor_start_change(table, &consultation->changes[index], &arena, &move, error);

    terminal_show_progress(
        &(Progress){.activity = "applying", .done = index, .total = consultation->change_count});
    if (status == STATUS_OK && move.id != 0) {
        consultation->changed_count++;
        status = move_worker_run(table, move.id, &settings, &arena, &move, error);
    }
    if (status == STATUS_OK && move.phase == PHASE_ROLLED_BACK) {
        status = FAIL(error, "move %" PRId64 " was rolled back: pail moves says why", move.id);
    }
    arena_destroy(&arena);
    return status;
}

static Status apply(Consultation *consultation, Error *error)
{
    Session *session = consultation->session;
    Arena *arena = &session->arena;

    TRY(session_begin_audit(session, error));
    session->process.settings.is_read_only = false;
    TRY_IN(tasks_run(consultation->change_count,
                     MIN_OF(session->store->parallelism, CHANGES_AT_ONCE), change_one, consultation,
                     error),
           error, "only some widths were set (running this again is safe)");
    terminal_tell(arena_printf(arena, "set the width of %s; history stays as it is cut",
                               show_counted(consultation->changed_count, "tenant").text));
    if (consultation->in_origin > 0) {
        terminal_tell(arena_printf(arena, "left %s in the origin: pail migrate gives widths there",
                                   show_counted(consultation->in_origin, "tenant").text));
    }
    return STATUS_OK;
}

static bool names_a_file(const Session *session)
{
    const char *operand = session_operand(session, 0);

    return session_option(session, OPTION_TENANT_COLUMN) != NULL ||
           session_option(session, OPTION_TIME_COLUMN) != NULL || strcmp(operand, "-") == 0 ||
           (strpbrk(operand, "./") != NULL && access(operand, F_OK) == 0);
}

static Status run_advise(Session *session, Error *error)
{
    bool is_on_cluster = session_is_on_cluster(session);
    Consultation consultation = {session};
    AdviceOptions advice_options = {
        .scans = !is_on_cluster || session_option(session, OPTION_SCAN) != NULL,
        .max_rate = is_on_cluster ? CLUSTER_SCAN_RATE : 0,
        .visit = take_profile,
        .context = &consultation,
    };
    Advice advice;

    TRY(option_max_rate(&session->arguments, &advice_options.max_rate, error));
    if (session_option(session, OPTION_FORMAT) != NULL) {
        TRY(listing_start(session, headings, error));
    }
    TRY(names_a_file(session) ? measure_file(session, advice_options, &advice, error)
                              : measure_table(session, advice_options, &advice, error));
    terminal_clear_progress();
    if (session->printer == NULL) {
        advice_report_print(session->table ? session->table->name : session_operand(session, 0),
                            &advice);
        fflush(stdout);
    } else {
        TRY(listing_finish(session, NULL, error));
        if (advice.coverage < 1) {
            terminal_tell("only a sample of the tenants is listed: --scan reads all");
        }
    }
    return session_option(session, OPTION_APPLY) == NULL ? STATUS_OK : apply(&consultation, error);
}

const Command advise_command = {
    .name = "advise",
    .synopsis = "TABLE|FILE [--scan] [--apply]",
    .summary = "measure any table or file, and say which widths it needs",
    .description =
        "Reports the largest partitions, who passes the target next, each tenant's monthly volume\n"
        "and the width that it needs, beside the alternatives. Without --apply it only reads. On\n"
        "a cluster it samples unless you give --scan. With --format it lists every tenant.",
    .examples = "  pail advise app.events --db cql://127.0.0.1\n"
                "  pail advise log.csv --tenant-column customer --time-column at\n"
                "  pail advise events --apply",
    .fewest_operands = 1,
    .most_operands = 1,
    .options = WITH(TENANT) | WITH(SCAN) | WITH(APPLY) | WITH(MAX_RATE) | INPUT_OPTIONS |
               (TABLE_OPTIONS & ~WITH(REF_COLUMN)) | LIST_OPTIONS | WITH(YES),
    .run = run_advise,
};
