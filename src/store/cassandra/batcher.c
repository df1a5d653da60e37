#include "store/cassandra/batcher.h"

#include "runtime/task.h"

enum { BATCH_ROWS = 200, BATCH_BYTES = 128 * KIB };

void batcher_add(Batcher *batcher, bool starts_group, size_t bytes)
{
    bool overflows =
        !starts_group && batcher->splitting != SPLIT_NEVER &&
        (batcher->write_count - batcher->first_writes[batcher->batch_count - 1] == BATCH_ROWS ||
         batcher->open_bytes + bytes > BATCH_BYTES);

    if (starts_group || (overflows && batcher->splitting == SPLIT_PARALLEL)) {
        ARENA_PUSH(batcher->arena, batcher->first_batches, batcher->task_count,
                   batcher->batch_count);
    }
    if (starts_group || overflows) {
        ARENA_PUSH(batcher->arena, batcher->first_writes, batcher->batch_count,
                   batcher->write_count);
        batcher->open_bytes = 0;
    }
    batcher->write_count++;
    batcher->open_bytes += bytes;
}

static Status run_task(void *argument, size_t task, Error *error)
{
    const Batcher *batcher = argument;
    size_t task_end =
        task + 1 < batcher->task_count ? batcher->first_batches[task + 1] : batcher->batch_count;

    for (size_t i = batcher->first_batches[task]; i < task_end; i++) {
        size_t first = batcher->first_writes[i];
        size_t end =
            i + 1 < batcher->batch_count ? batcher->first_writes[i + 1] : batcher->write_count;

        TRY(batcher->send(batcher->context, first, end - first, error));
    }
    return STATUS_OK;
}

Status batcher_send(Batcher *batcher, const Store *store, Error *error)
{
    return tasks_run(batcher->task_count, store->parallelism, run_task, batcher, error);
}
