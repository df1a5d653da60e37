/* pail check */
#include "autopilot/advice/advisor.h"
#include "autopilot/loop/action_text.h"
#include "autopilot/loop/leader.h"
#include "autopilot/loop/pending_actions.h"
#include "autopilot/stats/watchlist.h"
#include "cli/command.h"
#include "cli/commands/advice_report.h"
#include "cli/option_values.h"
#include "runtime/show.h"
#include "store/cassandra/cassandra_store.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_LINES = 20, MOST_CASES = 1000, PERCENT = 100 };

#define DEFAULT_HORIZON (7 * MILLIS_PER_DAY)

typedef struct Checkup {
    Session *session;
    Millis horizon;
    AdviceOptions advice_options;
    bool has_autopilot; /* that acts */
    Watchlist watched;
    Moves moves;
    PendingActions actions;
    uint64_t table_faults;
    uint64_t faults;
} Checkup;

/* The servers' own counts know of a flood sooner than the last month's rows show it. */
static Instant find_crossing(const Checkup *checkup, const Profile *profile)
{
    Instant crossing = profile->crossing;

    for (size_t i = 0; i < checkup->watched.count; i++) {
        const Watched *watched = &checkup->watched.items[i];

        if (watched->fullness <= 1 && bytes_equal(watched->key, profile->key)) {
            crossing = MIN_OF(crossing, watched->crossing);
        }
    }
    return crossing;
}

static bool keeps_origin(const Table *table, const Move *move)
{
    return strcmp(move->table_id, table->definition.id) == 0 && move->from_origin &&
           move->phase == PHASE_COMPLETED && layout_span(move->source).to > clock_wall_millis();
}

static bool is_stuck(const PendingAction *open)
{
    return open->state == STATE_HELD || open->state == STATE_FAILED;
}

/* Whether an autopilot is there that can close the tenant's bucket. */
static bool is_tended(const Checkup *checkup, const Profile *profile)
{
    bool can_act = checkup->has_autopilot && !profile->future.pinned && !profile->crosses_pinned;

    for (size_t i = 0; i < checkup->moves.count; i++) {
        const Move *move = &checkup->moves.items[i];

        can_act &= !keeps_origin(checkup->session->table, move) ||
                   !(move->spec.table_wide || bytes_equal(move->key, profile->key));
    }
    for (size_t i = 0; i < checkup->actions.count; i++) {
        const PendingAction *open = &checkup->actions.items[i];

        can_act &= !is_stuck(open) || !bytes_equal(open->subject.key, profile->key);
    }
    return can_act;
}

static Status check_tenant(void *context, const Profile *profile, Error *error)
{
    Checkup *checkup = context;
    Arena *arena = &checkup->session->arena;
    const Table *table = checkup->session->table;
    Size largest = profile->footprints[SCHEME_PRESENT].largest;
    double fullness = size_share(largest, table->definition.target);
    Instant crossing = find_crossing(checkup, profile);
    Instant now = clock_wall_millis();

    (void)error;
    if ((fullness <= 1 && (crossing > now + checkup->horizon || is_tended(checkup, profile))) ||
        ++checkup->table_faults > MOST_LINES) {
        return STATUS_OK;
    }
    printf("%s: %s ", table->name, show_printable(bytes_of_string(profile->tenant), arena));
    if (fullness > 1) {
        printf("is over the target in %s: %s%s, %s (%.0f%%)\n", profile->largest_bucket.text,
               profile->is_estimate ? "~" : "", show_counted(largest.rows, "row").text,
               show_bytes(largest.bytes).text, fullness * PERCENT);
    } else {
        printf("will pass the target %s\n", advice_report_when(MAX_OF(crossing, now), now, arena));
    }
    return STATUS_OK;
}

static void print_warnings(const Checkup *checkup)
{
    const Table *table = checkup->session->table;
    Arena *arena = &checkup->session->arena;

    for (size_t i = 0; i < checkup->moves.count; i++) {
        const Move *move = &checkup->moves.items[i];

        if (keeps_origin(table, move)) {
            printf("%s: warning: move %" PRId64 " keeps the origin, which goes on growing: pail "
                   "move %" PRId64 " reclaim\n",
                   table->name, move->id, move->id);
        }
    }
    for (size_t i = 0; i < checkup->actions.count; i++) {
        const PendingAction *open = &checkup->actions.items[i];

        if (is_stuck(open)) {
            const char *line = arena_printf(arena, "%s of %s: %s", action_describe(open, arena),
                                            open->tenant, open->decision.obstacle);

            printf("%s: warning: the autopilot cannot %s\n", table->name,
                   show_printable(bytes_of_string(line), arena));
        }
    }
}

static Status check_table(Checkup *checkup, const char *name, Error *error)
{
    Session *session = checkup->session;
    Advice advice;

    checkup->table_faults = 0;
    TRY(session_switch_table(session, name, error));
    TRY(watchlist_read(session->table, &session->arena, &checkup->watched, error));
    TRY(moves_read(session->store, false, &session->arena, &checkup->moves, error));
    TRY(pending_actions_list(session->store, session->table->definition.id, (Bytes){0}, MOST_CASES,
                             &session->arena, &checkup->actions, error));
    TRY(advisor_measure(session->table, checkup->advice_options, &session->arena, &advice, error));
    if (checkup->table_faults > MOST_LINES) {
        printf("%s: and %s more\n", name, show_count(checkup->table_faults - MOST_LINES).text);
    } else if (checkup->table_faults == 0) {
        printf("%s: the largest partition has %.0f%% of the target\n", name,
               PERCENT * size_share(advice.largest[SCHEME_PRESENT], advice.situation.target));
    }
    advice_report_print_caveats(&advice);
    checkup->faults += checkup->table_faults;
    print_warnings(checkup);
    return STATUS_OK;
}

static Status check_chosen(Checkup *checkup, Error *error)
{
    Session *session = checkup->session;
    Definition *tables;
    size_t count;
    TableName name;

    if (session_operand(session, 0) != NULL) {
        TRY(session_find_table(session, session_operand(session, 0), &name, error));
        return check_table(checkup, name.full_name, error);
    }
    TRY(definition_read_all(session->store, &session->arena, &tables, &count, error));
    if (count == 0) {
        return FAIL(error, "pail has no table in %s", session_database(session));
    }
    for (size_t i = 0; i < count; i++) {
        if (tables[i].state == TABLE_READY) {
            TRY(check_table(checkup, definition_name(&tables[i].schema, &session->arena), error));
        }
    }
    return STATUS_OK;
}

static Status run_check(Session *session, Error *error)
{
    Checkup checkup = {session, DEFAULT_HORIZON, {.visit = check_tenant, .context = &checkup}};
    const Arguments *arguments = &session->arguments;
    Leader leader;

    checkup.advice_options.scans =
        !session_is_on_cluster(session) || arguments_get(arguments, OPTION_SCAN);
    checkup.advice_options.max_rate = session_is_on_cluster(session) ? CLUSTER_SCAN_RATE : 0;
    TRY(option_duration_or_zero(arguments, OPTION_WITHIN, &checkup.horizon, error));
    TRY(option_max_rate(arguments, &checkup.advice_options.max_rate, error));
    TRY(session_connect(session, false, error));
    session->process.settings.is_read_only = true;
    TRY(process_read_state(&session->process, error));
    TRY(leader_read_living(session->store, &leader, error));
    checkup.has_autopilot = leader.acts;
    TRY(check_chosen(&checkup, error));
    if (checkup.faults > 0) {
        return FAIL(error, "over the target, or soon to be: %s. pail advise says what to do",
                    show_counted(checkup.faults, "tenant").text);
    }
    return STATUS_OK;
}

const Command check_command = {
    .name = "check",
    .synopsis = "[TABLE] [--within 7d] [--scan]",
    .summary = "exit with 1 if a partition is over the target, or soon will be",
    .description =
        "Measures as pail advise does, and only reads. A partition that an autopilot is there to\n"
        "close in time does not count. It also warns of what the autopilot cannot mend.",
    .examples = "  pail check\n"
                "  pail check app.events --db cql://127.0.0.1 --within 30d",
    .most_operands = 1,
    .options = WITH(WITHIN) | WITH(SCAN) | WITH(MAX_RATE),
    .run = run_check,
};
