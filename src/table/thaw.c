/*
 * A key is marked only after its copy is whole, so a thaw that is killed or frozen hides nothing.
 * A marked key is never copied again: the tombstone of a later delete may be gone by then.
 */
#include "table/thaw.h"

#include "runtime/fault.h"
#include "table/bounds.h"
#include "table/cold.h"
#include "table/replica.h"

enum { ROWS_AT_ONCE = 500 };

typedef struct Thawing {
    ColdView view;
    Arena arena;
    Row *rows;
    size_t count;
} Thawing;

static Status take_if_frozen(Thawing *thawing, Row key, Error *error)
{
    const ColdBucket *cold = thawing->view.cold;
    const Schema *schema = cold->table->schema;
    Store *store = cold->table->store;
    Arena *arena = &thawing->arena;
    KeyRange range = key_range_of_prefix(schema, key, schema->clustering_count, arena);
    Page marks;
    Loan loan;

    TRY(library_borrow(cold->table->library, &thawing->view.archived.object, range, false, &loan,
                       error));

    Row row = loan.count == 0 ? NULL : cold_weather(&thawing->view, loan.rows, arena);

    row = row == NULL ? NULL : cells_copy(arena, row, stamped_row_size(schema));
    library_return(&loan);
    if (row == NULL) {
        return STATUS_OK;
    }
    TRY(store->operations->scan(
        store, &(Scan){cold_marks(cold, range, arena), false, 1, CONSISTENCY_QUORUM}, arena, &marks,
        error));
    if (marks.count == 0) {
        ARENA_PUSH(arena, thawing->rows, thawing->count, row);
    }
    return STATUS_OK;
}

static Status copy_and_mark(Thawing *thawing, Error *error)
{
    const ColdBucket *cold = thawing->view.cold;
    Table *table = cold->table;
    const Schema *data = &table->relations.data;
    Arena *arena = &thawing->arena;
    Segment segment = {cold->bucket.span, cold->bucket.cut, cold->bucket.generation,
                       .home = HOME_ARCHIVE};
    Replica replica = replica_of(table, cold->tenant, thawing->rows, thawing->count, 0, arena);
    Write *marks = ARENA_ARRAY(arena, Write, thawing->count);
    const Cell *marks_partition = cold_marks(cold, key_range_all(), arena).partition;

    for (size_t i = 0; i < thawing->count; i++) {
        marks[i] = (Write){marks_partition, row_of_key(data, thawing->rows[i], arena),
                           clock_write_time(), TTL_NONE};
    }
    for (size_t i = 0; i < replica.count; i++) {
        Slice slice;

        table_row_slice(table, cold->tenant, (Layout){&segment, 1}, replica.writes[i].row, arena,
                        &slice);
        replica.writes[i].partition = slice.partition;
    }
    TRY(table->store->operations->write(table->store, data, replica.writes, replica.count,
                                        CONSISTENCY_QUORUM, error));
    TRY(replica_amend_in(table, (Layout){&segment, 1}, &replica, arena, error));
    FAULT_POINT("thaw.before_marks", error);
    TRY(table->store->operations->write(table->store, data, marks, thawing->count,
                                        CONSISTENCY_QUORUM, error));
    FAULT_POINT("thaw.marked", error);
    return STATUS_OK;
}

static Status run(Thawing *thawing, const Thaw *thaw, Arena *arena, Error *error)
{
    TRY(cold_look(&thaw->cold, bounds_of_span(thaw->cold.table, thaw->cold.bucket.span, arena),
                  arena, &thawing->view, error));
    for (size_t i = 0; i < thaw->count && thawing->view.archived.object.stem != NULL; i++) {
        TRY(take_if_frozen(thawing, thaw->keys[i], error));
        if (thawing->count == ROWS_AT_ONCE || (thawing->count > 0 && i + 1 == thaw->count)) {
            TRY(copy_and_mark(thawing, error));
            thawing->rows = NULL;
            thawing->count = 0;
            arena_rewind(&thawing->arena);
        }
    }
    return STATUS_OK;
}

Status thaw_rows(const Thaw *thaw, Error *error)
{
    Thawing thawing = {0};
    Arena arena = {0};
    Status status = run(&thawing, thaw, &arena, error);

    arena_destroy(&thawing.arena);
    arena_destroy(&arena);
    return status;
}

Status thaw_wherever(Table *table, const Cell *tenant, Layout layout, const Row *keys, size_t count,
                     Error *error)
{
    for (size_t next = 0; next < count;) {
        size_t first = next++;
        Instant instant = table_instant_of(table, keys[first]);
        const Segment *segment = layout_find_at(layout, instant);

        if (segment == NULL || segment->home != HOME_ARCHIVE) {
            continue;
        }

        Bucket bucket = segment_bucket_at(segment, instant);

        while (next < count && span_contains(span_intersect(bucket.span, segment->span),
                                             table_instant_of(table, keys[next]))) {
            next++;
        }
        TRY(thaw_rows(&(Thaw){{table, tenant, bucket}, keys + first, next - first}, error));
    }
    return STATUS_OK;
}
