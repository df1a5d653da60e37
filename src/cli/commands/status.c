/* pail status */
#include "autopilot/loop/action_text.h"
#include "autopilot/loop/decision_log.h"
#include "autopilot/loop/leader.h"
#include "autopilot/loop/pending_actions.h"
#include "catalog/catalog.h"
#include "cli/command.h"
#include "cli/move_options.h"
#include "move/plan/migration.h"
#include "move/record/move_progress.h"
#include "runtime/show.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_CASES = 20 };

static Status print_move(Session *session, const Move *move, Membership membership, Error *error)
{
    Arena *arena = &session->arena;
    MoveProgress progress;

    TRY(move_progress_read(session->store, move, membership, arena, &progress, error));
    printf("  %s\n", moving_describe(move, arena));
    if (progress.workers > 0) {
        printf("    %s", show_counted(progress.rows, "row").text);
        if (progress.total > 0) {
            printf(" of %s", show_count(progress.total).text);
        }
        printf(", %s a second", show_count(progress.rate).text);
        if (progress.left >= 0) {
            printf(", about %s until the switch", show_duration(progress.left).text);
        }
        putchar('\n');
    }
    if (progress.waiting != NULL) {
        printf("    waiting: %s\n", show_printable(bytes_of_string(progress.waiting), arena));
    }
    return STATUS_OK;
}

/* Under this command's role, which is the servers' too unless they were given another. */
static void print_obstacle(Session *session, const Definition *table)
{
    Error obstacle;

    if (table->state == TABLE_READY &&
        catalog_check_use(session->store, table, &obstacle) != STATUS_OK) {
        printf("  it cannot be served in full: %s\n",
               show_printable(bytes_of_string(obstacle.message), &session->arena));
    }
}

static void print_case(const PendingAction *shown, const char *when, Arena *arena)
{
    const char *obstacle = shown->decision.obstacle;
    const char *line =
        arena_printf(arena, "%s, %s: %s; %s%s%s", action_state_names[shown->state], shown->tenant,
                     action_describe(shown, arena), action_explain(shown, arena),
                     obstacle != NULL ? "; " : "", obstacle != NULL ? obstacle : "");

    printf("    %s%s\n", when, show_printable(bytes_of_string(line), arena));
}

static Status print_decisions(Session *session, const Definition *table, Error *error)
{
    Arena *arena = &session->arena;
    PendingActions open;
    PendingActions past;

    TRY(pending_actions_list(session->store, table->id, (Bytes){0}, MOST_CASES + 1, arena, &open,
                             error));
    TRY(decision_log_list(session->store, table->id, MOST_CASES, arena, &past, error));
    if (open.count > 0) {
        printf("  the autopilot's open cases%s:\n", open.count > MOST_CASES ? ", in part" : "");
    }
    for (size_t i = 0; i < MIN_OF(open.count, MOST_CASES); i++) {
        print_case(&open.items[i], "", arena);
    }
    if (past.count > 0) {
        puts("  its latest decisions (pail decisions lists all):");
    }
    for (size_t i = 0; i < past.count; i++) {
        Shown age = show_duration(clock_wall_millis() - past.items[i].at);

        print_case(&past.items[i], arena_printf(arena, "%s ago, ", age.text), arena);
    }
    return STATUS_OK;
}

static void print_nodes(Membership membership, Leader leader, Arena *arena)
{
    for (size_t i = 0; i < membership.count; i++) {
        const MembershipEntry *process = &membership.entries[i];
        Millis silence = (clock_wall_micros() - process->heartbeat) / MICROS_PER_MILLI;

        printf("node %016" PRIx64 " is %s, last heard %s ago\n", (uint64_t)process->id,
               show_printable(bytes_of_string(process->description), arena),
               show_duration(silence).text);
    }
    if (leader.process == 0) {
        puts("no autopilot is running: pail serve starts one");
    } else {
        printf("the autopilot is node %016" PRIx64 ", and %s\n", (uint64_t)leader.process,
               leader.acts ? "acts" : "only advises");
    }
}

static Status run_status(Session *session, Error *error)
{
    Arena *arena = &session->arena;
    Definition *tables;
    size_t table_count;
    Membership membership;
    Moves moves;
    Leader leader;

    TRY(session_connect(session, false, error));
    TRY(definition_read_all(session->store, arena, &tables, &table_count, error));
    TRY(moves_read(session->store, false, arena, &moves, error));
    TRY(session_read_membership(session, &membership, error));
    TRY(leader_read_living(session->store, &leader, error));

    printf("%s, %s, %s\n", show_counted(table_count, "table").text,
           show_counted(moves.count, "open move").text,
           show_counted(membership.count, "node").text);
    for (size_t i = 0; i < table_count; i++) {
        const Definition *table = &tables[i];
        const char *objections;

        TRY(migration_objections(session->store, table, arena, &objections, error));
        printf("%s is %s%s\n%s", definition_name(&table->schema, arena),
               definition_state_name(table->state), table->adopted ? ", adopted" : "",
               objections != NULL ? objections : "");
        print_obstacle(session, table);
        for (size_t j = 0; j < moves.count; j++) {
            const Move *move = &moves.items[j];

            if (strcmp(move->table_id, table->id) == 0) {
                TRY(print_move(session, move, membership, error));
            }
        }
        TRY(print_decisions(session, table, error));
    }
    print_nodes(membership, leader, arena);
    return STATUS_OK;
}

const Command status_command = {
    .name = "status",
    .synopsis = "",
    .summary = "show the tables, moves, decisions and nodes at a glance",
    .description =
        "Shows each table with its open moves and the autopilot's decisions, and the nodes.",
    .examples = "  pail status\n"
                "  pail status --db cql://127.0.0.1",
    .run = run_status,
};
