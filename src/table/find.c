#include "table/find.h"

#include "table/merge.h"
#include "table/references.h"

/* Each hit is a read of its own. */
enum { MOST_HITS_PER_PAGE = 500 };

Slice slice_of_row(const Table *table, const Cell *tenant, Layout layout, Row key, Arena *arena)
{
    const Schema *schema = table->schema;
    Instant instant = table_instant_of(table, key);
    Bucket bucket = segment_bucket_at(layout_segment_at(layout, instant), instant);
    KeyRange range = key_range_of_prefix(schema, key, schema->clustering_count, arena);
    uint32_t shard = shard_of_key(range.start.order, (uint32_t)bucket.cut.shards);

    return (Slice){&table->relations.data,
                   table_data_partition(table, tenant, &bucket, shard, arena), range};
}

typedef struct Search {
    Table *table;
    const Read *read;
    const Route *route;
    Arena *arena;
    Bytes reference; /* its sort key */
    Row *hits;       /* clustering keys, which become rows or NULL */
    size_t hit_count;
} Search;

static Status read_hits(Search *search, size_t wanted, Error *error)
{
    Table *table = search->table;
    const Read *read = search->read;
    Merge merge = {.store = table->store, .arena = search->arena};

    for (size_t i = 0; i < search->route->slot_count_count; i++) {
        Scan scan = {
            .slice = references_slice(table, read->tenant, search->route->slot_counts[i],
                                      read->reference, read->range, search->arena),
            .reverse = read->reverse,
            .consistency = table->node->settings.consistency,
        };

        merge_add(&merge, scan);
    }
    TRY(merges_start(&merge, 1, wanted, error));
    while (search->hit_count < wanted) {
        Row entry;

        TRY(merge_next(&merge, wanted - search->hit_count, &entry, error));
        if (entry == NULL) {
            break;
        }
        ARENA_PUSH(search->arena, search->hits, search->hit_count, entry + 1);
    }
    return STATUS_OK;
}

static bool has_reference(const Search *search, Row row)
{
    Cell reference = row[table_reference_index(search->table)];
    Buffer encoded = {0};
    bool same = references_encode(search->table, reference, &encoded) &&
                bytes_equal(buffer_bytes(&encoded), search->reference);

    buffer_destroy(&encoded);
    return same;
}

static Status check_hit(void *argument, size_t index, Error *error)
{
    Search *search = argument;
    Table *table = search->table;
    Scan scan = {
        .slice = slice_of_row(table, search->read->tenant, search->route->layout,
                              search->hits[index], search->arena),
        .limit = 1,
        .consistency = table->node->settings.consistency,
    };
    Page page;

    TRY(table->store->operations->scan(table->store, &scan, search->arena, &page, error));
    search->hits[index] =
        page.count > 0 && has_reference(search, page.rows[0]) ? page.rows[0] : NULL;
    return STATUS_OK;
}

Status find_page(Table *table, const Read *read, const Route *route, size_t wanted, Arena *arena,
                 Rows *rows, Row *last, Error *error)
{
    Search search = {.table = table, .read = read, .route = route, .arena = arena};
    Buffer encoded = {0};

    TRY(references_check_usable(table, error));
    bool well_formed = references_encode(table, read->reference, &encoded);

    search.reference = buffer_finish(&encoded, arena);
    if (!well_formed) {
        return FAIL(error, "the reference is malformed");
    }

    wanted = MIN_OF(wanted, MOST_HITS_PER_PAGE);
    TRY(read_hits(&search, wanted, error));
    *last = search.hit_count == wanted && wanted > 0 ? search.hits[wanted - 1] : NULL;
    TRY(tasks_run(search.hit_count, table->store->parallelism, check_hit, &search, error));

    for (size_t i = 0; i < search.hit_count; i++) {
        if (search.hits[i] != NULL) {
            ARENA_PUSH(arena, rows->rows, rows->count, search.hits[i]);
            rows->bytes += cells_size(search.hits[i], schema_row_size(table->schema));
        }
    }
    return STATUS_OK;
}
