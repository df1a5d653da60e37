/*
 * The order is what keeps a row findable whenever the process dies: the bucket's directory entry,
 * then the reference entry, then the row. All three are one request, so a write whose lease broke
 * is placed and written again under the layout that holds by then.
 */
#include "table/write.h"

#include "runtime/fault.h"
#include "table/directory.h"
#include "table/references.h"
#include "table/row_limits.h"

/* Neighbouring rows of one tenant. */
typedef struct Run {
    const Write *rows;
    size_t count;
    Route route;
} Run;

typedef struct Writing {
    Table *table;
    const Write *rows;
    size_t count;
    Arena arena;
    Run *runs;
    size_t run_count;
    Instant *instants;
    Write *placed; /* the rows, with the keys of their partitions */
    Opening *openings;
    size_t opening_count;
} Writing;

static Status check_and_group(Writing *writing, Error *error)
{
    const Table *table = writing->table;
    bool has_reference = table->definition.reference != NULL;
    size_t reference = has_reference ? table_reference_index(table) : 0;

    for (size_t i = 0; i < writing->count; i++) {
        const Write *write = &writing->rows[i];

        if (i == 0 || write->partition != write[-1].partition) {
            TRY(limits_check_tenant(table->schema, write->partition, error));
            ARENA_PUSH(&writing->arena, writing->runs, writing->run_count, (Run){.rows = write});
        }
        TRY(limits_check_row(table->schema, write->row,
                             has_reference ? write->row[reference] : CELL_NULL, error));
        writing->instants[i] = table_instant_of(table, write->row);
        writing->runs[writing->run_count - 1].count++;
    }
    return STATUS_OK;
}

static Status route_run(void *argument, size_t index, Error *error)
{
    Writing *writing = argument;
    Run *run = &writing->runs[index];
    const Instant *instants = writing->instants + (run->rows - writing->rows);
    Span span = SPAN_NONE;

    for (size_t i = 0; i < run->count; i++) {
        span = span_cover(span, (Span){instants[i], instants[i] + 1});
    }
    return route_for_writing(writing->table, run->rows->partition, span, &writing->arena,
                             &run->route, error);
}

/* Places rows that are all in one bucket, those of each shard side by side. */
static Status place_in_bucket(Writing *writing, size_t first, size_t count, const Bucket *bucket,
                              Error *error)
{
    const Schema *schema = writing->table->schema;
    const Write *rows = writing->rows + first;
    uint32_t shard_count = (uint32_t)bucket->cut.shards;
    uint8_t *shards = ARENA_ARRAY(&writing->arena, uint8_t, count);
    Write *placed = writing->placed + first;
    Buffer key = {0};
    bool well_formed = true;

    for (size_t i = 0; shard_count > 1 && i < count; i++) {
        key.size = 0;
        well_formed &= key_encode(schema, rows[i].row, schema->clustering_count, &key);
        shards[i] = (uint8_t)shard_of_key(buffer_bytes(&key), shard_count);
    }
    buffer_destroy(&key);

    for (uint32_t shard = 0; shard < shard_count; shard++) {
        const Cell *partition = NULL;

        for (size_t i = 0; i < count; i++) {
            if (shards[i] != shard) {
                continue;
            }
            if (partition == NULL) {
                partition = table_data_partition(writing->table, rows->partition, bucket, shard,
                                                 &writing->arena);
            }
            *placed = rows[i];
            placed++->partition = partition;
        }
    }
    return well_formed ? STATUS_OK : FAIL(error, "a row's key is malformed");
}

static Status place_run(Writing *writing, const Run *run, Error *error)
{
    size_t next = (size_t)(run->rows - writing->rows);
    size_t end = next + run->count;

    while (next < end) {
        size_t first = next;
        const Segment *segment = layout_segment_at(run->route.layout, writing->instants[first]);
        Opening opening = {run->rows->partition,
                           segment_bucket_at(segment, writing->instants[first])};
        Span live = span_intersect(segment->span, opening.bucket.span);

        while (next < end && span_contains(live, writing->instants[next])) {
            next++;
        }
        ARENA_PUSH(&writing->arena, writing->openings, writing->opening_count, opening);
        TRY(place_in_bucket(writing, first, next - first, &opening.bucket, error));
    }
    return STATUS_OK;
}

static Status write_rows(void *argument, Error *error)
{
    Writing *writing = argument;
    Table *table = writing->table;
    Arena *arena = &writing->arena;
    Entries entries = {0};

    arena_rewind(arena);
    *writing = (Writing){table, writing->rows, writing->count, .arena = *arena};
    writing->instants = arena_allocate(arena, writing->count * sizeof(Instant));
    writing->placed = arena_allocate(arena, writing->count * sizeof(Write));

    TRY(check_and_group(writing, error));
    TRY(tasks_run(writing->run_count, table->store->parallelism, route_run, writing, error));
    for (const Run *run = writing->runs; run < writing->runs + writing->run_count; run++) {
        TRY(place_run(writing, run, error));
        if (table->definition.reference != NULL) {
            TRY(references_collect(table, &run->route, run->rows, run->count, arena, &entries,
                                   error));
        }
    }

    TRY(directory_open(table, writing->openings, writing->opening_count, arena, error));
    FAULT_POINT("write.before_references", error);
    TRY(references_write(table, &entries, error));
    FAULT_POINT("write.before_rows", error);
    return table->store->operations->write(table->store, &table->relations.data, writing->placed,
                                           writing->count, table->node->settings.consistency,
                                           error);
}

Status table_write(Table *table, const Write *rows, size_t count, Error *error)
{
    Writing writing = {.table = table, .rows = rows, .count = count};
    Status status = count == 0 ? STATUS_OK : table_run(table, write_rows, &writing, error);

    arena_destroy(&writing.arena);
    return status;
}
