/* A thread fills one batch from the spool while the batches before it are being written. */
#include "bulk/import/load.h"

#include "bulk/import/partition_counts.h"
#include "rows/write/write.h"
#include "runtime/fault.h"

enum { BATCH_COUNT = 3 };

typedef struct Batch {
    Spool *spool;
    Table *table;
    Arena arena;
    Write *rows;
    size_t count;
    Task filling;
    Task writing;
} Batch;

static Status fill_batch(void *argument, Error *error)
{
    Batch *batch = argument;
    Write model = {.timestamp = clock_write_time(), .ttl = TTL_DEFAULT};

    arena_rewind(&batch->arena);
    return spool_next_writes(batch->spool, model, &batch->arena, &batch->rows, &batch->count,
                             error);
}

static Status write_batch(void *argument, Error *error)
{
    Batch *batch = argument;

    TRY(table_write(batch->table, batch->rows, batch->count, error));
    FAULT_POINT("import.batch_written", error);
    return STATUS_OK;
}

static Status run(Batch *batches, Tally *tally, uint64_t expected_rows, ProgressListener *listen,
                  Error *error)
{
    task_start_on_thread(&batches[0].filling, fill_batch, &batches[0]);
    for (size_t turn = 0;; turn++) {
        Batch *batch = &batches[turn % BATCH_COUNT];
        Batch *next = &batches[(turn + 1) % BATCH_COUNT];
        uint64_t sent = tally->loaded->rows;

        listen(&(Progress){"writing", sent, sent, expected_rows});
        TRY(task_await(&batch->filling, error));
        if (batch->count == 0) {
            return STATUS_OK;
        }
        TRY(task_await(&next->writing, error));
        task_start_on_thread(&next->filling, fill_batch, next);
        task_start(&batch->writing, write_batch, batch);
        TRY(tally_add(tally, batch->rows, batch->count, error));
    }
}

Status load_spool(Spool *spool, Table *table, uint64_t expected_rows, ProgressListener *listen,
                  Arena *arena, Loaded *loaded, Error *error)
{
    Batch batches[BATCH_COUNT];
    Tally tally = {.table = table, .arena = arena, .loaded = loaded};

    *loaded = (Loaded){0};
    TRY(spool_rewind(spool, error));
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        batches[i] = (Batch){.spool = spool, .table = table};
    }

    Status status = run(batches, &tally, expected_rows, listen, error);
    for (size_t i = 0; i < BATCH_COUNT; i++) {
        status = task_await_after(status, &batches[i].filling, error);
        status = task_await_after(status, &batches[i].writing, error);
        arena_destroy(&batches[i].arena);
    }
    tally_finish(&tally);
    return status;
}
