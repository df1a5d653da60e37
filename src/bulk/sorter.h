/*
 * Sorts any number of items in bounded memory, by their keys' bytes. Equal keys keep their order.
 * What does not fit in memory goes to unnamed files in TMPDIR, or in /var/tmp.
 */
#ifndef PAIL_BULK_SORTER_H
#define PAIL_BULK_SORTER_H

#include "bulk/sorter_file.h"

typedef struct Sorter Sorter;

/* `memory` is about how many bytes it may hold. */
Sorter *sorter_new(size_t memory);

/* These three may yield. */
void sorter_free(Sorter *sorter);
Status sorter_add(Sorter *sorter, SortItem item, Error *error);

/* Ends the input, and starts reading at the first item. May be called again to read once more. */
Status sorter_rewind(Sorter *sorter, Error *error);

/* The item lasts until the next call. Never yields, so a thread may call it. */
Status sorter_next(Sorter *sorter, SortItem *item, bool *found, Error *error);

#endif
