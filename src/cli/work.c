/* pail work */
#include "cli/command.h"
#include "cli/moving.h"
#include "cli/terminal.h"
#include "move/start.h"

enum { MOST_MOVES = 8, POLL_PERIOD = 1000, PAUSE_AFTER_FAILURE = 60000 };

typedef struct Workshop Workshop;

typedef struct Bench {
    Workshop *workshop;
    int64_t id; /* of its move; 0 if it is free */
    Arena arena;
    const char *table;
    Task task;
} Bench;

typedef struct Setback {
    int64_t id;
    Millis retry_at;
} Setback;

struct Workshop {
    Session *session;
    MoverSettings settings;
    bool forever;
    Bench benches[MOST_MOVES];
    Signal bench_freed;
    Setback *setbacks;
    size_t setback_count;
    Arena round_arena;
};

static Status run_bench(void *argument, Error *error)
{
    Bench *bench = argument;
    Workshop *workshop = bench->workshop;
    Table *table = NULL;
    Move move;
    Status status = table_open(&workshop->session->node, bench->table, &table, error);

    if (status == STATUS_OK) {
        status = mover_run(table, bench->id, &workshop->settings, &bench->arena, &move, error);
    }
    if (status == STATUS_OK && move.phase == PHASE_ROLLED_BACK && move.note != NULL) {
        status = FAIL(error, "%s", moving_describe(&move, &bench->arena));
    } else if (status == STATUS_OK) {
        terminal_clear_progress();
        printf("%s%s\n", moving_describe(&move, &bench->arena), move.paused ? ", and paused" : "");
        fflush(stdout);
    }
    table_close(table);
    signal_wake(&workshop->bench_freed);
    return status;
}

static Setback *find_setback(const Workshop *workshop, int64_t id)
{
    for (size_t i = 0; i < workshop->setback_count; i++) {
        if (workshop->setbacks[i].id == id) {
            return &workshop->setbacks[i];
        }
    }
    return NULL;
}

static void clear_bench(Workshop *workshop, Bench *bench)
{
    Error cause;

    if (task_await(&bench->task, &cause) != STATUS_OK) {
        terminal_tell(cause.message);
        if (find_setback(workshop, bench->id) == NULL) {
            ARENA_PUSH(&workshop->session->arena, workshop->setbacks, workshop->setback_count,
                       (Setback){bench->id});
        }
        find_setback(workshop, bench->id)->retry_at =
            workshop->forever ? clock_after(PAUSE_AFTER_FAILURE) : MILLIS_FOREVER;
    }
    arena_destroy(&bench->arena);
    bench->id = 0;
}

static Bench *find_bench(Workshop *workshop, int64_t id)
{
    for (size_t i = 0; i < MOST_MOVES; i++) {
        if (workshop->benches[i].id == id) {
            return &workshop->benches[i];
        }
    }
    return NULL;
}

static bool needs_work(Workshop *workshop, const Move *move)
{
    const Setback *setback = find_setback(workshop, move->id);
    const Table *only = workshop->session->table;

    return !move_is_at_rest(move) && !(move->paused && move->settled) &&
           (only == NULL || strcmp(only->definition.id, move->table_id) == 0) &&
           (setback == NULL || clock_steady() >= setback->retry_at);
}

/* The oldest moves get the benches, since a later one may be waiting for them. */
static Status run_round(Workshop *workshop, bool *is_busy, Error *error)
{
    Moves moves;

    *is_busy = false;
    for (Bench *bench = workshop->benches; bench < workshop->benches + MOST_MOVES; bench++) {
        if (bench->id != 0 && !bench->task.running) {
            clear_bench(workshop, bench);
        }
        *is_busy |= bench->id != 0;
    }
    arena_rewind(&workshop->round_arena);
    TRY(moves_read(workshop->session->store, false, &workshop->round_arena, &moves, error));
    for (const Move *move = moves.items; move < moves.items + moves.count; move++) {
        Bench *bench = find_bench(workshop, 0);

        if (bench != NULL && find_bench(workshop, move->id) == NULL && needs_work(workshop, move)) {
            *bench = (Bench){workshop, move->id};
            bench->table = arena_string(&bench->arena, bytes_of_string(move->table));
            task_start(&bench->task, run_bench, bench);
            *is_busy = true;
        }
    }
    return STATUS_OK;
}

static Status run_rounds(Workshop *workshop, Error *error)
{
    for (;;) {
        bool is_busy;
        Status status = run_round(workshop, &is_busy, error);

        if (status == STATUS_WAIT) {
            terminal_tell(error->message);
        } else if (status != STATUS_OK || (!is_busy && !workshop->forever)) {
            return status;
        }
        signal_await(&workshop->bench_freed, clock_after(POLL_PERIOD));
    }
}

static Status run_work(Session *session, Error *error)
{
    Workshop workshop = {session, .forever = session_option(session, OPTION_FOREVER) != NULL};

    TRY(session_operand(session, 0) != NULL ? session_open_table(session, error)
                                            : session_connect(session, false, error));
    TRY(moving_settings(session, &workshop.settings, error));
    workshop.settings.leaves_paused = true;

    /* Another worker may be doing the same. */
    status_ignore(start_forget_dropped(session->store, &workshop.round_arena, error));
    Status status = run_rounds(&workshop, error);

    for (Bench *bench = workshop.benches; bench < workshop.benches + MOST_MOVES; bench++) {
        clear_bench(&workshop, bench);
    }
    arena_destroy(&workshop.round_arena);
    TRY(status);
    return workshop.setback_count > 0 ? FAIL(error, "not every move could be finished") : STATUS_OK;
}

const Command work_command = {
    .name = "work",
    .synopsis = "[TABLE] [--forever]",
    .summary = "work on the open moves",
    .description =
        "Runs the moves that were detached or whose process died, and reclaims sources whose keep\n"
        "time is over. Any number of workers, on any machines, share a move between them. It\n"
        "returns when nothing is left to do.",
    .examples = "  pail work\n"
                "  pail work app.events --db cql://127.0.0.1 --jobs 8 --forever",
    .most_operands = 1,
    .options = WITH(JOBS) | WITH(FOREVER) | WITH(YES),
    .run = run_work,
};
