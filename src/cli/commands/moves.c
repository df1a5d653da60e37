/* pail moves, move and work */
#include "admin/moves.h"
#include "cli/commands/commands.h"
#include "cli/listing.h"
#include "cli/move_options.h"
#include "cli/terminal.h"
#include "move/run/move_scheduler.h"
#include "runtime/show.h"

#include <errno.h>

static const Heading headings[] = {
    {"id", TYPE_BIGINT},   {"table", TYPE_TEXT},
    {"tenant", TYPE_TEXT}, {"kind", TYPE_TEXT},
    {"phase", TYPE_TEXT},  {"request", TYPE_TEXT},
    {"rows", TYPE_BIGINT}, {"total", TYPE_BIGINT},
    {"rate", TYPE_BIGINT}, {"workers", TYPE_BIGINT},
    {"left", TYPE_TEXT},   {"waiting", TYPE_TEXT},
    {"note", TYPE_TEXT},   {0},
};

static Status list_move(Session *session, const Move *move, Error *error)
{
    Arena *arena = &session->arena;
    MoveProgress progress;

    TRY(admin_read_progress(&session->admin, move, &progress, error));
    Shown left = show_duration(progress.left);
    Cell cells[] = {
        cell_of_bigint(arena, move->id),
        listing_text(move->table),
        listing_text(move->tenant),
        listing_text(move_kind_names[move->spec.kind]),
        listing_text(phase_names[move->phase]),
        listing_text(move->asked),
        cell_of_bigint(arena, (int64_t)progress.rows),
        cell_of_bigint(arena, (int64_t)progress.total),
        cell_of_bigint(arena, (int64_t)progress.rate),
        cell_of_bigint(arena, (int64_t)progress.workers),
        listing_text(progress.left < 0 ? NULL : left.text),
        listing_text(progress.waiting),
        listing_text(move->note),
    };
    return listing_add(session, cells, error);
}

static Status run_moves(Session *session, Error *error)
{
    Moves moves;

    TRY(listing_start(session, headings, error));
    TRY(session_open_table_if_named(session, error));
    TRY(admin_list_moves(&session->admin, session->table, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        TRY(list_move(session, &moves.items[i], error));
    }
    return listing_finish(session, NULL, error);
}

const Command moves_command = {
    .name = "moves",
    .synopsis = "[TABLE]",
    .summary = "list the moves, with their progress",
    .description =
        "Lists the moves. A move copies rows from one set of buckets, its source, to another\n"
        "while the table is in use, and then switches reads over. The list has each move's\n"
        "phase, the rows done in that phase, rows a second, the time left until the switch, and\n"
        "what the move is waiting for.",
    .examples = "  pail moves\n"
                "  pail moves events --format jsonl",
    .most_operands = 1,
    .options = LIST_OPTIONS,
    .run = run_moves,
};

static Status read_operands(Session *session, SteerRequest *request, Error *error)
{
    const char *number = session_operand(session, 0);
    const char *word = session_operand(session, 1);
    char *end;

    errno = 0;
    request->id = strtoll(number, &end, 10);
    if (request->id < 1 || *end != '\0' || errno != 0) {
        return MISUSE(error, "'%s' is not a move's number: pail moves lists them", number);
    }
    for (request->step = 0; request->step < STEP_NONE; request->step++) {
        if (word != NULL && strcmp(word, move_step_names[request->step]) == 0) {
            return STATUS_OK;
        }
    }
    if (word != NULL) {
        return MISUSE(error,
                      "a move can pause, resume, rollback, close, reclaim or mend, but not '%s'",
                      word);
    }
    return STATUS_OK;
}

static Status run_move(Session *session, Error *error)
{
    SteerRequest request = {.destination_wins = session_has(session, OPTION_TARGET_WINS)};
    Move move;

    TRY(read_operands(session, &request, error));
    TRY(move_options_read(session, &request.options, error));
    TRY(session_connect(session, false, error));

    TRY(admin_steer_move(&session->admin, &request, &move, error));
    if (request.step == STEP_NONE || request.step == STEP_PAUSE || request.step == STEP_RESUME) {
        TRY(listing_start(session, headings, error));
        TRY(list_move(session, &move, error));
        return listing_finish(session, NULL, error);
    }
    if (request.options.runs) {
        terminal_print_result(move_describe(&move, &session->arena));
    }
    return STATUS_OK;
}

const Command move_command = {
    .name = "move",
    .synopsis = "ID [pause|resume|rollback|close|reclaim|mend] [--max-rate N]",
    .summary = "show, pause, roll back or finish one move",
    .description =
        "Shows one move, or steers it. pause, resume and --max-rate take effect in whichever\n"
        "process runs the move. The other steps return when they are done.\n"
        "rollback goes back to the source.\n"
        "mend copies rows that were written only to the source after the switch.\n"
        "close stops writing to the source, and deletes it after gc_grace_seconds.\n"
        "reclaim deletes the source now. Its tombstones go with it, so for gc_grace_seconds\n"
        "pail refuses writes whose timestamps are older than the move.",
    .examples = "  pail move 7\n"
                "  pail move 7 --max-rate 5000\n"
                "  pail move 7 reclaim",
    .fewest_operands = 1,
    .most_operands = 2,
    .options =
        WITH(MAX_RATE) | WITH(DETACH) | WITH(JOBS) | WITH(TARGET_WINS) | LIST_OPTIONS | WITH(YES),
    .run = run_move,
};

static void print_move_at_rest(const Move *move)
{
    ScopedArena arena = {0};

    terminal_print_result(arena_printf(&arena, "%s%s", move_describe(move, &arena),
                                       move->paused ? ", and paused" : ""));
}

static Status run_work(Session *session, Error *error)
{
    MoveSchedulerSettings settings = {
        .forever = session_has(session, OPTION_FOREVER),
        .report = print_move_at_rest,
    };

    TRY(session_open_table_if_named(session, error));
    settings.worker = session->admin.worker;
    settings.table_id = session->table != NULL ? session->table->definition.id : NULL;
    return move_scheduler_run(&session->process, settings, error);
}

const Command work_command = {
    .name = "work",
    .synopsis = "[TABLE] [--forever]",
    .summary = "work on the open moves",
    .description =
        "Runs the moves that were started with --detach or whose process died, and reclaims\n"
        "sources whose --keep time is over. Any number of workers, on any machines, can share\n"
        "one move. It returns when nothing is left to do.",
    .examples = "  pail work\n"
                "  pail work app.events --db cql://127.0.0.1 --jobs 8 --forever",
    .most_operands = 1,
    .options = WITH(JOBS) | WITH(FOREVER) | WITH(YES),
    .run = run_work,
};
