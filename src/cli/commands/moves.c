/* pail moves and move */
#include "cli/command.h"
#include "cli/listing.h"
#include "cli/move_options.h"
#include "cli/option_values.h"
#include "cli/terminal.h"
#include "move/record/move_progress.h"
#include "move/run/move_command.h"
#include "runtime/show.h"

#include <errno.h>
#include <inttypes.h>

static const Heading headings[] = {
    {"id", TYPE_BIGINT},   {"table", TYPE_TEXT},
    {"tenant", TYPE_TEXT}, {"kind", TYPE_TEXT},
    {"phase", TYPE_TEXT},  {"request", TYPE_TEXT},
    {"rows", TYPE_BIGINT}, {"total", TYPE_BIGINT},
    {"rate", TYPE_BIGINT}, {"workers", TYPE_BIGINT},
    {"left", TYPE_TEXT},   {"waiting", TYPE_TEXT},
    {"note", TYPE_TEXT},   {0},
};

static Status list_move(Session *session, const Move *move, Membership membership, Error *error)
{
    Arena *arena = &session->arena;
    MoveProgress progress;

    TRY(move_progress_read(session->store, move, membership, arena, &progress, error));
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
    Membership membership;
    Moves moves;

    TRY(listing_start(session, headings, error));
    TRY(session_open_table_if_named(session, error));
    TRY(session_read_membership(session, &membership, error));
    TRY(moves_read(session->store, true, &session->arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];

        if (session->table == NULL || strcmp(move->table_id, session->table->definition.id) == 0) {
            TRY(list_move(session, move, membership, error));
        }
    }
    return listing_finish(session, NULL, error);
}

const Command moves_command = {
    .name = "moves",
    .synopsis = "[TABLE]",
    .summary = "list the moves, with their progress",
    .description = "Lists the moves: phase, rows done in it, rows a second, time left until the\n"
                   "switch, and what each is waiting for.",
    .examples = "  pail moves\n"
                "  pail moves events --format jsonl",
    .most_operands = 1,
    .options = LIST_OPTIONS,
    .run = run_moves,
};

static Status show_move(Session *session, int64_t id, Error *error)
{
    Membership membership;
    Move move;

    TRY(move_read(session->store, id, &session->arena, &move, error));
    TRY(session_read_membership(session, &membership, error));
    TRY(listing_start(session, headings, error));
    TRY(list_move(session, &move, membership, error));
    return listing_finish(session, NULL, error);
}

static Status judge_outcome(Session *session, MoveCommand command, const Move *move, Error *error)
{
    const char *outcome = moving_describe(move, &session->arena);

    if (command == COMMAND_RECLAIM && move->phase == PHASE_COMPLETED &&
        move->spec.kind == MOVE_RELEASE) {
        return FAIL(
            error,
            "nothing was reclaimed: %s. If that was deleted from the plain table on purpose, "
            "give --target-wins. Otherwise something writes to the origin directly",
            move->note != NULL ? move->note : outcome);
    }
    if (command == COMMAND_RECLAIM && move->phase == PHASE_COMPLETED) {
        return FAIL(error,
                    "nothing was reclaimed: %s. Something "
                    "writes to the origin directly: stop that. Then pail move %" PRId64 " mend "
                    "copies what the target lacks, or reclaim --target-wins gives it up",
                    move->note != NULL ? move->note : outcome, move->id);
    }
    if ((command == COMMAND_ROLLBACK) != (move->phase == PHASE_ROLLED_BACK) ||
        (command != COMMAND_ROLLBACK && move->note != NULL)) {
        return FAIL(error, "%s", outcome);
    }
    puts(outcome);
    moving_tell_of_refusals(session, move);
    return STATUS_OK;
}

typedef enum Step {
    STEP_PAUSE,
    STEP_RESUME,
    STEP_ROLLBACK,
    STEP_CLOSE,
    STEP_RECLAIM,
    STEP_MEND,
    STEP_NONE
} Step;

static Status fulfil(Session *session, int64_t id, Step step, Error *error)
{
    MoveCommand command = step == STEP_ROLLBACK ? COMMAND_ROLLBACK
                          : step == STEP_MEND   ? COMMAND_MEND
                                                : COMMAND_RECLAIM;
    bool destination_wins = session_option(session, OPTION_TARGET_WINS) != NULL;
    Move move;

    TRY(move_read(session->store, id, &session->arena, &move, error));
    if (destination_wins) {
        TRY(terminal_confirm(&session->arguments,
                             "delete the origin's rows unchecked, even those that the target lacks",
                             error));
    }
    TRY(session_switch_table(session, move.table, error));
    TRY(step == STEP_CLOSE
            ? move_command_close(session->store, id, destination_wins, error)
            : move_command_of_operator(session->table, &move, command, destination_wins, error));
    if (session_option(session, OPTION_DETACH) != NULL) {
        return STATUS_OK;
    }
    TRY(moving_run(session, id, &move, error));
    return judge_outcome(session, command, &move, error);
}

static Status read_operands(Session *session, int64_t *id, Step *step, Error *error)
{
    static const char *const steps[] = {"pause", "resume", "rollback", "close", "reclaim", "mend"};
    const char *number = session_operand(session, 0);
    const char *word = session_operand(session, 1);
    char *end;

    errno = 0;
    *id = strtoll(number, &end, 10);
    if (*id < 1 || *end != '\0' || errno != 0) {
        return MISUSE(error, "'%s' is not a move's number: pail moves lists them", number);
    }
    for (*step = 0; *step < STEP_NONE && (word == NULL || strcmp(word, steps[*step]) != 0);) {
        ++*step;
    }
    if (word != NULL && *step == STEP_NONE) {
        return MISUSE(error,
                      "a move can pause, resume, rollback, close, reclaim or mend, but not '%s'",
                      word);
    }
    if (*step != STEP_RECLAIM && *step != STEP_CLOSE &&
        session_option(session, OPTION_TARGET_WINS) != NULL) {
        return MISUSE(error, "--target-wins goes with reclaim or close");
    }
    return STATUS_OK;
}

static Status run_move(Session *session, Error *error)
{
    uint64_t max_rate = 0;
    int64_t id;
    Step step;

    TRY(read_operands(session, &id, &step, error));
    TRY(option_max_rate(&session->arguments, &max_rate, error));
    TRY(session_connect(session, false, error));
    TRY(moving_check_options(session, error));
    if (step != STEP_NONE || session_option(session, OPTION_MAX_RATE) != NULL) {
        TRY(session_begin_audit(session, error));
    }
    if (session_option(session, OPTION_MAX_RATE) != NULL) {
        TRY(move_command_rate(session->store, id, max_rate, error));
    }

    switch (step) {
    case STEP_PAUSE:
    case STEP_RESUME:
        TRY(move_command_pause(session->store, id, step == STEP_PAUSE, error));
        return show_move(session, id, error);
    case STEP_NONE:
        return show_move(session, id, error);
    default:
        return fulfil(session, id, step, error);
    }
}

const Command move_command = {
    .name = "move",
    .synopsis = "ID [pause|resume|rollback|close|reclaim|mend] [--max-rate N]",
    .summary = "show or steer one move",
    .description =
        "pause, resume and --max-rate act on whoever is running the move. The rest return when\n"
        "they are done: rollback goes back to the source, and mend copies what only the source\n"
        "got after the switch. close stops writing to the source, which is deleted once\n"
        "gc_grace_seconds have passed. reclaim deletes it now, and so for that long pail refuses\n"
        "writes whose timestamps are older than the move.",
    .examples = "  pail move 7\n"
                "  pail move 7 --max-rate 5000\n"
                "  pail move 7 reclaim",
    .fewest_operands = 1,
    .most_operands = 2,
    .options =
        WITH(MAX_RATE) | WITH(DETACH) | WITH(JOBS) | WITH(TARGET_WINS) | LIST_OPTIONS | WITH(YES),
    .run = run_move,
};
