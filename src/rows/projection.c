/*
 * Plain columns are picked out here. For anything else, only the database knows what it means, so
 * the rows are put into a scratch partition and read from there.
 */
#include "rows/projection.h"

#include "rows/merge.h"
#include "rows/scratch_partition.h"
#include "store/stamped_row.h"

static Cell pick_from(const Schema *schema, Row row, Pick pick)
{
    return row[pick.kind == PICK_TTL ? stamp_index(schema, pick.column) + 1 : pick.column];
}

/* `answered` is the database's row, or NULL if no selector needs it. */
static Row project_row(const Table *table, const Projection *projection, Row row, Row answered,
                       Arena *arena)
{
    size_t key_size = table->schema->clustering_count;
    Cell *cells = arena_allocate(arena, (key_size + projection->selector_count) * sizeof *cells);

    memcpy(cells, row, key_size * sizeof *cells);
    for (size_t i = 0; i < projection->selector_count; i++) {
        Pick pick = projection->picks[i];

        cells[key_size + i] = pick.kind == PICK_OTHER && answered != NULL
                                  ? answered[key_size + i]
                                  : pick_from(table->schema, row, pick);
    }
    return cells;
}

static Status read_back(Table *table, Scan scan, Arena *arena, Page *rows, Error *error)
{
    size_t key_size = table->schema->clustering_count;
    Merge merge = {table->store, arena};
    size_t count = 0;

    merge_add(&merge, scan);
    TRY(merges_start(&merge, 1, rows->count + 1, error));
    for (size_t next = 0;; next++) {
        Row answered;

        TRY(merge_next(&merge, rows->count + 1, &answered, error));
        while (answered != NULL && next < rows->count &&
               !cells_equal(rows->rows[next], answered, key_size)) {
            next++;
        }
        if (answered == NULL || next == rows->count) {
            rows->count = count;
            return answered == NULL ? STATUS_OK
                                    : FAIL(error, "the database changed an archived row's key");
        }
        rows->rows[count++] =
            project_row(table, scan.projection, rows->rows[next], answered, arena);
    }
}

static Status ask_database(Table *table, const Cell *tenant, Scan scan, Arena *arena, Page *rows,
                           Error *error)
{
    Scratch scratch;
    Status status = scratch_open(&scratch, table, tenant, rows->rows, rows->count, arena, error);

    scan.slice = scratch.slice;
    scan.consistency = CONSISTENCY_QUORUM;
    if (status == STATUS_OK) {
        status = read_back(table, scan, arena, rows, error);
    }
    return scratch_close(&scratch, status, error);
}

Status projection_apply(Table *table, const Cell *tenant, const Scan *scan, Arena *arena,
                        Page *rows, Error *error)
{
    const Projection *projection = scan->projection;
    bool needs_database = projection->filter.text.size > 0;

    for (size_t i = 0; i < projection->selector_count && rows->count > 0; i++) {
        if (projection->picks[i].kind == PICK_NESTED_TTL) {
            return MISUSE(error, "in archived time, TTL() is served only by itself and without "
                                 "JSON: pail restore brings that time back");
        }
        needs_database |= projection->picks[i].kind == PICK_OTHER;
    }
    if (needs_database && rows->count > 0) {
        return ask_database(table, tenant, *scan, arena, rows, error);
    }
    for (size_t i = 0; i < rows->count; i++) {
        rows->rows[i] = project_row(table, projection, rows->rows[i], NULL, arena);
    }
    return STATUS_OK;
}
