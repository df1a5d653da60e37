/* The sorter's temporary file: writes sorted runs to it, and merges them as they are read back. */
#ifndef PAIL_BULK_SORTER_FILE_H
#define PAIL_BULK_SORTER_FILE_H

#include "runtime/buffer.h"
#include "runtime/byte_reader.h"

typedef struct SortItem {
    Bytes key;
    Bytes value;
} SortItem;

/* Where a run lies in the file. */
typedef struct Extent {
    uint64_t start;
    uint64_t end;
} Extent;

/* A zeroed Spill is ready for use, and has no file until it is written to. */
typedef struct Spill {
    bool is_open;
    int descriptor;
    uint64_t size;
    Buffer pending;
    Extent *runs;
    size_t run_count;
} Spill;

void spill_destroy(Spill *spill);

/* spill_add appends to the current run, and spill_end_run ends it. */
Status spill_add(Spill *spill, SortItem item, Error *error);
Status spill_end_run(Spill *spill, Error *error);

/* An item is its two sizes, its key and its value, in memory as in the file. */
void sort_item_write(SortItem item, Buffer *out);

static inline SortItem sort_item_read(Reader *reader)
{
    size_t key_size = reader_varying(reader);
    size_t value_size = reader_varying(reader);
    Bytes key = reader_take(reader, key_size);

    return (SortItem){key, reader_take(reader, value_size)};
}

typedef struct SpillMerge SpillMerge;

SpillMerge *spill_merge_new(const Spill *spill, size_t first_run, size_t run_count);
void spill_merge_free(SpillMerge *merge);

/* The item lasts until the next call. Equal keys come in the order of their runs. */
Status spill_merge_next(SpillMerge *merge, SortItem *item, bool *found, Error *error);

#endif
