/*
 * Items gather in one of two batches. A full batch is sorted and written out as a run by a thread,
 * while the other fills. If there are too many runs to merge at once, groups of them are merged
 * into a new file first.
 */
#include "bulk/sorter.h"

#include "runtime/task.h"

/* Each run that is being merged holds a buffer. */
enum { MEMORY_PER_MERGED_RUN = 128 * KIB };

typedef struct Entry {
    uint32_t start; /* of the item in its batch */
    uint32_t key_start;
    uint32_t key_size;
} Entry;

typedef struct Batch {
    Buffer items;
    Buffer entries;
    Spill *spill;
} Batch;

struct Sorter {
    size_t memory;
    Batch batches[2];
    size_t filling;
    Task writing;
    Spill spill;
    SpillMerge *merge;

    /* What fits in one batch is read from there. */
    bool has_spilled;
    size_t read_count;
};

Sorter *sorter_new(size_t memory)
{
    Sorter *sorter = memory_new(1, sizeof *sorter);

    sorter->memory = memory;
    sorter->batches[0].spill = &sorter->spill;
    sorter->batches[1].spill = &sorter->spill;
    return sorter;
}

static void release_batches(Sorter *sorter)
{
    for (size_t i = 0; i < COUNT_OF(sorter->batches); i++) {
        buffer_destroy(&sorter->batches[i].items);
        buffer_destroy(&sorter->batches[i].entries);
    }
}

void sorter_free(Sorter *sorter)
{
    Error unused;

    if (sorter == NULL) {
        return;
    }
    status_ignore(task_await(&sorter->writing, &unused)); /* nothing will read its run */
    release_batches(sorter);
    spill_merge_free(sorter->merge);
    spill_destroy(&sorter->spill);
    free(sorter);
}

static int compare_entries(const void *left, const void *right, void *items)
{
    const Entry *ours = left;
    const Entry *theirs = right;
    int order = bytes_compare(bytes_of((uint8_t *)items + ours->key_start, ours->key_size),
                              bytes_of((uint8_t *)items + theirs->key_start, theirs->key_size));

    return order != 0 ? order : (ours->start > theirs->start) - (ours->start < theirs->start);
}

static size_t batch_count(const Batch *batch)
{
    return batch->entries.size / sizeof(Entry);
}

static void batch_sort(Batch *batch)
{
    if (batch_count(batch) > 1) {
        qsort_r(batch->entries.data, batch_count(batch), sizeof(Entry), compare_entries,
                batch->items.data);
    }
}

static SortItem batch_item(const Batch *batch, size_t index)
{
    const Entry *entries = (const Entry *)(const void *)batch->entries.data;
    Reader reader = reader_of(bytes_after(buffer_bytes(&batch->items), entries[index].start));

    return sort_item_read(&reader);
}

static Status write_run(void *argument, Error *error)
{
    Batch *batch = argument;

    batch_sort(batch);
    for (size_t i = 0; i < batch_count(batch); i++) {
        TRY(spill_add(batch->spill, batch_item(batch, i), error));
    }
    batch->items.size = 0;
    batch->entries.size = 0;
    return spill_end_run(batch->spill, error);
}

static Status hand_over_batch(Sorter *sorter, Error *error)
{
    Batch *batch = &sorter->batches[sorter->filling];

    TRY(task_await(&sorter->writing, error));
    if (batch->entries.size > 0) {
        task_start_on_thread(&sorter->writing, write_run, batch);
        sorter->has_spilled = true;
        sorter->filling = 1 - sorter->filling;
    }
    return STATUS_OK;
}

Status sorter_add(Sorter *sorter, SortItem item, Error *error)
{
    Batch *batch = &sorter->batches[sorter->filling];
    Entry entry = {.start = (uint32_t)batch->items.size, .key_size = (uint32_t)item.key.size};

    sort_item_write(item, &batch->items);
    entry.key_start = (uint32_t)(batch->items.size - item.value.size - item.key.size);
    buffer_add(&batch->entries, bytes_of(&entry, sizeof entry));

    /* Sorting takes as much again as the entries do. */
    bool full = batch->items.size + 2 * batch->entries.size >= sorter->memory / 2;
    return full ? hand_over_batch(sorter, error) : STATUS_OK;
}

static Status copy_merge(SpillMerge *merge, Spill *into, Error *error)
{
    for (;;) {
        SortItem item;
        bool found;

        TRY(spill_merge_next(merge, &item, &found, error));
        if (!found) {
            return spill_end_run(into, error);
        }
        TRY(spill_add(into, item, error));
    }
}

static Status merge_in_groups(Spill *spill, size_t group_size, Error *error)
{
    Spill merged = {0};
    Status status = STATUS_OK;

    for (size_t first = 0; status == STATUS_OK && first < spill->run_count; first += group_size) {
        SpillMerge *merge =
            spill_merge_new(spill, first, MIN_OF(group_size, spill->run_count - first));

        status = copy_merge(merge, &merged, error);
        spill_merge_free(merge);
    }
    spill_destroy(spill);
    *spill = merged;
    return status;
}

Status sorter_rewind(Sorter *sorter, Error *error)
{
    size_t most_runs = MAX_OF(sorter->memory / MEMORY_PER_MERGED_RUN, 2);

    if (!sorter->has_spilled) {
        if (sorter->read_count == 0) {
            batch_sort(&sorter->batches[0]);
        }
        sorter->read_count = 0;
        return STATUS_OK;
    }
    TRY(hand_over_batch(sorter, error));
    TRY(task_await(&sorter->writing, error));
    release_batches(sorter);
    while (sorter->spill.run_count > most_runs) {
        TRY(merge_in_groups(&sorter->spill, most_runs, error));
    }
    spill_merge_free(sorter->merge);
    sorter->merge = spill_merge_new(&sorter->spill, 0, sorter->spill.run_count);
    return STATUS_OK;
}

Status sorter_next(Sorter *sorter, SortItem *item, bool *found, Error *error)
{
    if (sorter->has_spilled) {
        return spill_merge_next(sorter->merge, item, found, error);
    }
    *found = sorter->read_count < batch_count(&sorter->batches[0]);
    if (*found) {
        *item = batch_item(&sorter->batches[0], sorter->read_count++);
    }
    return STATUS_OK;
}
