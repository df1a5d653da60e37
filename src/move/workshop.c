#include "move/workshop.h"

#include "move/start.h"

enum { MOST_MOVES = 8, POLL_PERIOD = 500, PAUSE_AFTER_FAILURE = 60000 };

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
    Node *node;
    WorkshopSettings settings;
    Arena arena;
    Bench benches[MOST_MOVES];
    Signal bench_freed;
    Setback *setbacks;
    size_t setback_count;
    bool has_failed;
    Arena round_arena;
};

static Status run_bench(void *argument, Error *error)
{
    Bench *bench = argument;
    Workshop *workshop = bench->workshop;
    Table *table = NULL;
    Move move;
    Status status = table_open(workshop->node, bench->table, &table, error);

    if (status == STATUS_OK) {
        status =
            mover_run(table, bench->id, &workshop->settings.mover, &bench->arena, &move, error);
    }
    if (status == STATUS_OK && !workshop->node->is_stopping) {
        workshop->has_failed |= move.phase == PHASE_ROLLED_BACK && move.note != NULL;
        workshop->settings.report(&move);
    }
    if (status != STATUS_OK) {
        Error unused; /* the next failure tries again */

        status_ignore(start_forget_dropped(workshop->node->store, &bench->arena, &unused));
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
        workshop->node->settings.tell(cause.message);
        workshop->has_failed = true;
        if (find_setback(workshop, bench->id) == NULL) {
            ARENA_PUSH(&workshop->arena, workshop->setbacks, workshop->setback_count,
                       (Setback){bench->id});
        }
        find_setback(workshop, bench->id)->retry_at =
            workshop->settings.forever ? clock_after(PAUSE_AFTER_FAILURE) : MILLIS_FOREVER;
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
    const char *only = workshop->settings.table_id;

    return !move_is_at_rest(move) && !(move->paused && move->settled) &&
           (only == NULL || strcmp(only, move->table_id) == 0) &&
           (setback == NULL || clock_steady() >= setback->retry_at);
}

/* The oldest moves get the benches, since a later one may be waiting for them. */
static Status run_round(Workshop *workshop, bool *is_busy, Error *error)
{
    Moves moves;

    *is_busy = false;
    for (size_t i = 0; i < MOST_MOVES; i++) {
        Bench *bench = &workshop->benches[i];

        if (bench->id != 0 && !bench->task.running) {
            clear_bench(workshop, bench);
        }
        *is_busy |= bench->id != 0;
    }
    arena_rewind(&workshop->round_arena);
    TRY(moves_read(workshop->node->store, false, &workshop->round_arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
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
    bool forever = workshop->settings.forever;
    bool has_told = false;

    while (!workshop->node->is_stopping) {
        bool is_busy;
        Status status = run_round(workshop, &is_busy, error);

        if (!forever && status != STATUS_WAIT && (status != STATUS_OK || !is_busy)) {
            return status;
        }
        if (status != STATUS_OK && !has_told) {
            workshop->node->settings.tell(error->message);
        }
        has_told = status != STATUS_OK;
        signal_await(&workshop->bench_freed, clock_after(POLL_PERIOD));
    }
    return STATUS_OK;
}

Status workshop_run(Node *node, WorkshopSettings settings, Error *error)
{
    Workshop workshop = {node, settings};

    workshop.settings.mover.leaves_paused = true;

    /* Another worker may be doing the same. */
    status_ignore(start_forget_dropped(node->store, &workshop.round_arena, error));
    Status status = run_rounds(&workshop, error);

    for (size_t i = 0; i < MOST_MOVES; i++) {
        Bench *bench = &workshop.benches[i];

        clear_bench(&workshop, bench);
    }
    arena_destroy(&workshop.round_arena);
    arena_destroy(&workshop.arena);
    TRY(status);
    return workshop.has_failed && !settings.forever
               ? FAIL(error, "not every move could be finished")
               : STATUS_OK;
}
