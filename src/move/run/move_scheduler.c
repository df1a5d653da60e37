#include "move/run/move_scheduler.h"

#include "catalog/open_table.h"
#include "move/run/start.h"

enum { MOST_MOVES = 8, POLL_PERIOD = 500, PAUSE_AFTER_FAILURE = 60000 };

typedef struct MoveScheduler MoveScheduler;

typedef struct Bench {
    MoveScheduler *scheduler;
    int64_t id; /* of its move; 0 if it is free */
    Arena arena;
    const char *table;
    Task task;
} Bench;

typedef struct Setback {
    int64_t id;
    Millis retry_at;
} Setback;

struct MoveScheduler {
    Process *process;
    MoveSchedulerSettings settings;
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
    MoveScheduler *scheduler = bench->scheduler;
    Table *table = NULL;
    Move move;
    Status status = table_open(scheduler->process, bench->table, &table, error);

    if (status == STATUS_OK) {
        status = move_worker_run(table, bench->id, &scheduler->settings.worker, &bench->arena,
                                 &move, error);
    }
    if (status == STATUS_OK && !scheduler->process->is_stopping) {
        scheduler->has_failed |= move.phase == PHASE_ROLLED_BACK && move.note != NULL;
        scheduler->settings.report(&move);
    }
    if (status != STATUS_OK) {
        Error unused; /* the next failure tries again */

        status_ignore(start_forget_dropped(scheduler->process->store, &bench->arena, &unused));
    }
    table_close(table);
    signal_wake(&scheduler->bench_freed);
    return status;
}

static Setback *find_setback(const MoveScheduler *scheduler, int64_t id)
{
    for (size_t i = 0; i < scheduler->setback_count; i++) {
        if (scheduler->setbacks[i].id == id) {
            return &scheduler->setbacks[i];
        }
    }
    return NULL;
}

static void clear_bench(MoveScheduler *scheduler, Bench *bench)
{
    Error cause;

    if (task_await(&bench->task, &cause) != STATUS_OK) {
        scheduler->process->settings.tell(cause.message);
        scheduler->has_failed = true;
        if (find_setback(scheduler, bench->id) == NULL) {
            ARENA_PUSH(&scheduler->arena, scheduler->setbacks, scheduler->setback_count,
                       (Setback){bench->id});
        }
        find_setback(scheduler, bench->id)->retry_at =
            scheduler->settings.forever ? clock_after(PAUSE_AFTER_FAILURE) : MILLIS_FOREVER;
    }
    arena_destroy(&bench->arena);
    bench->id = 0;
}

static Bench *find_bench(MoveScheduler *scheduler, int64_t id)
{
    for (size_t i = 0; i < MOST_MOVES; i++) {
        if (scheduler->benches[i].id == id) {
            return &scheduler->benches[i];
        }
    }
    return NULL;
}

static bool needs_work(MoveScheduler *scheduler, const Move *move)
{
    const Setback *setback = find_setback(scheduler, move->id);
    const char *only = scheduler->settings.table_id;

    return !move_is_at_rest(move) && !(move->paused && move->settled) &&
           (only == NULL || strcmp(only, move->table_id) == 0) &&
           (setback == NULL || clock_steady() >= setback->retry_at);
}

/* The oldest moves get the benches, since a later one may be waiting for them. */
static Status run_round(MoveScheduler *scheduler, bool *is_busy, Error *error)
{
    Moves moves;

    *is_busy = false;
    for (size_t i = 0; i < MOST_MOVES; i++) {
        Bench *bench = &scheduler->benches[i];

        if (bench->id != 0 && !bench->task.running) {
            clear_bench(scheduler, bench);
        }
        *is_busy |= bench->id != 0;
    }
    arena_rewind(&scheduler->round_arena);
    TRY(moves_read(scheduler->process->store, false, &scheduler->round_arena, &moves, error));
    for (size_t i = 0; i < moves.count; i++) {
        const Move *move = &moves.items[i];
        Bench *bench = find_bench(scheduler, 0);

        if (bench != NULL && find_bench(scheduler, move->id) == NULL &&
            needs_work(scheduler, move)) {
            *bench = (Bench){scheduler, move->id};
            bench->table = arena_string(&bench->arena, bytes_of_string(move->table));
            task_start(&bench->task, run_bench, bench);
            *is_busy = true;
        }
    }
    return STATUS_OK;
}

static Status run_rounds(MoveScheduler *scheduler, Error *error)
{
    bool forever = scheduler->settings.forever;
    bool has_told = false;

    while (!scheduler->process->is_stopping) {
        bool is_busy;
        Status status = run_round(scheduler, &is_busy, error);

        if (!forever && status != STATUS_WAIT && (status != STATUS_OK || !is_busy)) {
            return status;
        }
        if (status != STATUS_OK && !has_told) {
            scheduler->process->settings.tell(error->message);
        }
        has_told = status != STATUS_OK;
        signal_await(&scheduler->bench_freed, clock_after(POLL_PERIOD));
    }
    return STATUS_OK;
}

Status move_scheduler_run(Process *process, MoveSchedulerSettings settings, Error *error)
{
    MoveScheduler scheduler = {process, settings};

    scheduler.settings.worker.leaves_paused = true;

    /* Another worker may be doing the same. */
    status_ignore(start_forget_dropped(process->store, &scheduler.round_arena, error));
    Status status = run_rounds(&scheduler, error);

    for (size_t i = 0; i < MOST_MOVES; i++) {
        Bench *bench = &scheduler.benches[i];

        clear_bench(&scheduler, bench);
    }
    arena_destroy(&scheduler.round_arena);
    arena_destroy(&scheduler.arena);
    TRY(status);
    return scheduler.has_failed && !settings.forever
               ? FAIL(error, "not every move could be finished")
               : STATUS_OK;
}
