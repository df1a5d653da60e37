/*
 * Cuts a list of writes into batches, and sends the batches in parallel. The caller says where each
 * group of writes that may share a batch begins, and renders each batch.
 */
#ifndef PAIL_STORE_CASSANDRA_BATCHER_H
#define PAIL_STORE_CASSANDRA_BATCHER_H

#include "store/store.h"

/* What to do with a group that has too many writes, or too many bytes, for one batch. */
typedef enum Splitting {
    SPLIT_NEVER,      /* the group must be atomic */
    SPLIT_SEQUENTIAL, /* send its batches one after another */
    SPLIT_PARALLEL,
} Splitting;

/* Sends `count` writes, from index `first` of the caller's list, as one request. */
typedef Status BatchSender(void *context, size_t first, size_t count, Error *error);

/* Set the first four fields, and leave the rest zero. */
typedef struct Batcher {
    Arena *arena;
    Splitting splitting;
    BatchSender *send;
    void *context;

    size_t write_count;
    size_t *first_writes; /* of each batch */
    size_t batch_count;
    size_t open_bytes;     /* in the last batch */
    size_t *first_batches; /* of each task; a task sends its batches in order */
    size_t task_count;
} Batcher;

/* Counts the next write of the list. The first write always starts a group. */
void batcher_add(Batcher *batcher, bool starts_group, size_t bytes);

/* Sends every batch, with as many under way as the store allows. May yield. */
Status batcher_send(Batcher *batcher, const Store *store, Error *error);

#endif
