/*
 * A tenant's directory: the buckets that may hold rows, and its recent deletes. It is always read
 * and written at quorum. The calls are for use inside a request, and may yield.
 */
#ifndef PAIL_TABLE_DIRECTORY_H
#define PAIL_TABLE_DIRECTORY_H

#include "table/route.h"
#include "table/table.h"

typedef struct Opening {
    const Cell *tenant; /* neighbours that share this pointer are opened together */
    Bucket bucket;
} Opening;

typedef struct BucketList {
    Bucket *buckets;
    size_t count;
    bool more;
} BucketList;

/* Remembers, in a fixed amount of memory, what this node has opened. Release with free(). */
OpenedBuckets *opened_buckets_new(void);

/* Makes the buckets ready for rows. Those that this node has opened before cost nothing. */
Status directory_open(Table *table, const Opening *openings, size_t count, Arena *arena,
                      Error *error);

/* The next buckets of a segment that reach into `span`, which must lie within it. */
typedef struct BucketQuery {
    const Cell *tenant;
    const Segment *segment;
    Span span;
    bool newest_first;
    size_t limit;
} BucketQuery;

Status directory_list(Table *table, const BucketQuery *query, Arena *arena, BucketList *list,
                      Error *error);

/*
 * Deletes a range in every bucket, the older generations first. It also reaches buckets that are
 * opened later, up to the newest generation of the route.
 */
Status directory_delete(Table *table, const Cell *tenant, KeyRange range, int64_t timestamp,
                        const Route *route, Consistency consistency, Error *error);

typedef struct RecordedDelete {
    KeyRange range;
    int64_t timestamp;
} RecordedDelete;

/* Those that reach a generation and some of a range, in the arena. */
Status directory_read_deletes(Table *table, const Cell *tenant, int64_t generation, KeyRange range,
                              Arena *arena, RecordedDelete **deletes, size_t *count, Error *error);

typedef Status BucketVisitor(void *context, const Bucket *bucket, Error *error);

/* Every bucket of every generation, whether a layout uses it or not. Needs no request. */
Status directory_each(Table *table, const Cell *tenant, BucketVisitor *visit, void *context,
                      Error *error);

Status directory_has(Table *table, const Cell *tenant, const Bucket *bucket, bool *listed,
                     Error *error);

/* Writes the entry even if this node has done so before. */
Status directory_reopen(Table *table, const Cell *tenant, const Bucket *bucket, Error *error);

/* Only for a bucket that no layout will ever use again. */
Status directory_retire(Table *table, const Cell *tenant, const Bucket *bucket, Error *error);

#endif
