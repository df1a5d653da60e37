#include "bulk/sorter_file.h"

#include "runtime/file.h"

#include <errno.h>
#include <unistd.h>

enum { WRITE_SIZE = 256 * KIB, READ_SIZE = 64 * KIB };

void spill_destroy(Spill *spill)
{
    if (spill->is_open) {
        close(spill->descriptor);
    }
    buffer_destroy(&spill->pending);
    free(spill->runs);
    *spill = (Spill){0};
}

void sort_item_write(SortItem item, Buffer *out)
{
    buffer_add_varying(out, item.key.size);
    buffer_add_varying(out, item.value.size);
    buffer_add(out, item.key);
    buffer_add(out, item.value);
}

static Status flush(Spill *spill, Error *error)
{
    if (!spill->is_open) {
        TRY(file_open_temporary(&spill->descriptor, error));
        spill->is_open = true;
    }
    TRY_IN(file_write(spill->descriptor, buffer_bytes(&spill->pending), error), error,
           "cannot write a temporary file (TMPDIR chooses its place)");
    spill->size += spill->pending.size;
    spill->pending.size = 0;
    return STATUS_OK;
}

Status spill_add(Spill *spill, SortItem item, Error *error)
{
    sort_item_write(item, &spill->pending);
    return spill->pending.size >= WRITE_SIZE ? flush(spill, error) : STATUS_OK;
}

Status spill_end_run(Spill *spill, Error *error)
{
    uint64_t start = spill->run_count == 0 ? 0 : spill->runs[spill->run_count - 1].end;

    TRY(flush(spill, error));
    spill->runs = memory_resize(spill->runs, spill->run_count + 1, sizeof *spill->runs);
    spill->runs[spill->run_count++] = (Extent){start, spill->size};
    return STATUS_OK;
}

typedef struct RunReader {
    Extent unread;
    Buffer buffer;
    size_t used;
    SortItem head;
} RunReader;

struct SpillMerge {
    int descriptor;
    RunReader *readers;
    size_t reader_count;
    size_t *heap; /* of the readers that have a head, the smallest first */
    size_t heap_size;
    bool started;
};

SpillMerge *spill_merge_new(const Spill *spill, size_t first_run, size_t run_count)
{
    SpillMerge *merge = memory_new(1, sizeof *merge);

    merge->descriptor = spill->descriptor;
    merge->readers = memory_new(run_count, sizeof *merge->readers);
    merge->reader_count = run_count;
    merge->heap = memory_new(run_count, sizeof *merge->heap);
    for (size_t i = 0; i < run_count; i++) {
        merge->readers[i].unread = spill->runs[first_run + i];
    }
    return merge;
}

void spill_merge_free(SpillMerge *merge)
{
    if (merge == NULL) {
        return;
    }
    for (size_t i = 0; i < merge->reader_count; i++) {
        buffer_destroy(&merge->readers[i].buffer);
    }
    free(merge->readers);
    free(merge->heap);
    free(merge);
}

static Status advance(const SpillMerge *merge, RunReader *run, bool *found, Error *error)
{
    for (;;) {
        Reader reader = reader_of(bytes_after(buffer_bytes(&run->buffer), run->used));
        size_t wanted = MIN_OF(run->unread.end - run->unread.start, READ_SIZE);

        run->head = sort_item_read(&reader);
        *found = !reader.failed;
        if (*found || wanted == 0) {
            run->used = run->buffer.size - reader.rest.size;
            return STATUS_OK;
        }

        buffer_drop_front(&run->buffer, run->used);
        run->used = 0;
        ssize_t size = pread(merge->descriptor, buffer_reserve(&run->buffer, wanted), wanted,
                             (off_t)run->unread.start);
        if (size <= 0) {
            return FAIL(error, "cannot read a temporary file back: %s", strerror(errno));
        }
        run->buffer.size += (size_t)size;
        run->unread.start += (size_t)size;
    }
}

static bool comes_first(const SpillMerge *merge, size_t left, size_t right)
{
    int order = bytes_compare(merge->readers[left].head.key, merge->readers[right].head.key);

    return order < 0 || (order == 0 && left < right);
}

static void sift_down(SpillMerge *merge, size_t place)
{
    size_t *heap = merge->heap;
    size_t sinking = heap[place];

    for (size_t child = place * 2 + 1; child < merge->heap_size; child = place * 2 + 1) {
        child += child + 1 < merge->heap_size && comes_first(merge, heap[child + 1], heap[child]);
        if (comes_first(merge, sinking, heap[child])) {
            break;
        }
        heap[place] = heap[child];
        place = child;
    }
    heap[place] = sinking;
}

static Status start(SpillMerge *merge, Error *error)
{
    for (size_t i = 0; i < merge->reader_count; i++) {
        bool found;

        TRY(advance(merge, &merge->readers[i], &found, error));
        if (found) {
            merge->heap[merge->heap_size++] = i;
        }
    }
    for (size_t place = merge->heap_size / 2; place > 0; place--) {
        sift_down(merge, place - 1);
    }
    merge->started = true;
    return STATUS_OK;
}

Status spill_merge_next(SpillMerge *merge, SortItem *item, bool *found, Error *error)
{
    if (!merge->started) {
        TRY(start(merge, error));
    } else if (merge->heap_size > 0) {
        TRY(advance(merge, &merge->readers[merge->heap[0]], found, error));
        if (!*found) {
            merge->heap[0] = merge->heap[--merge->heap_size];
        }
        sift_down(merge, 0);
    }
    *found = merge->heap_size > 0;
    if (*found) {
        *item = merge->readers[merge->heap[0]].head;
    }
    return STATUS_OK;
}
