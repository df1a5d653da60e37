/*
 * The delete hides archived rows at once, but they stay in their objects. A move rewrites each such
 * object, and removes the old one when it ends. The objects to rewrite are found by reading them,
 * so an erasure that was killed needs no record of its own to be finished.
 */
#include "retention/erasure.h"

#include "retention/archiving.h"
#include "rows/archived/orphan_files.h"
#include "rows/read/stream.h"
#include "rows/write/erase.h"
#include "runtime/fault.h"
#include "runtime/log.h"
#include "table/legal_hold.h"
#include "table/router.h"
#include "table/time_bounds.h"

enum { MOST_ROUNDS = 20, MOST_REMEMBERED_KEYS = 10000 };

typedef struct Purge {
    MoveRunner *runner;
    const Read *selection;
    Arena *arena;
    Bytes key;
    Span span;
    int64_t timestamp;
    Rows found; /* the keys of the first rows that have the reference */
    bool has_rewritten;
} Purge;

/* Whether a move is writing objects, or still has a side that deletes no longer reach. */
static bool may_hold_rows(const Move *move, const void *context)
{
    const Purge *purge = context;
    bool reaches = (move->spec.table_wide || bytes_equal(move->key, purge->key)) &&
                   layout_find(move->source, purge->span, false) != NULL;

    return reaches && (move->spec.kind >= MOVE_ARCHIVE || move->phase > PHASE_COMPLETED);
}

/*
 * Rewrites the objects that hold, or lie under, copies of this kind: those of one archive folder.
 */
static Status rewrite_objects(Purge *purge, StoredCopies copies, CopyPlace kind, bool *has_any,
                              Error *error)
{
    Layout parts = {0};
    int64_t folder_id = 0;

    for (size_t i = 0; i < copies.count; i++) {
        const StoredCopy *copy = &copies.items[i];

        if (copy->place == kind && copy->has_live_object &&
            (parts.count == 0 || copy->archive_folder == folder_id)) {
            folder_id = copy->archive_folder;
            parts = layout_overlay(parts, (Layout){&(Segment){copy->bucket.span}, 1}, purge->arena);
        }
    }
    *has_any = parts.count > 0;
    purge->has_rewritten |= *has_any;
    return *has_any
               ? archiving_rewrite(purge->runner, purge->selection->tenant, parts, folder_id, error)
               : STATUS_OK;
}

/* Repeats while `copies`, which it keeps up to date, has any of this kind to rewrite. */
static Status rewrite_all(Purge *purge, CopyPlace kind, StoredCopies *copies, Error *error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool has_any;

        TRY(rewrite_objects(purge, *copies, kind, &has_any, error));
        if (!has_any) {
            break;
        }
        TRY(stored_copies_find(purge->runner->table, purge->selection, DEPTH_ROWS, purge->arena,
                               copies, error));
    }
    return STATUS_OK;
}

static Status remember_keys(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Purge *purge = context;
    size_t key_size = purge->runner->table->schema->clustering_count;

    (void)tenant;
    (void)error;
    for (size_t i = 0; i < rows->count; i++) {
        Row key = cells_copy(purge->arena, rows->rows[i], key_size);

        ARENA_PUSH(purge->arena, purge->found.rows, purge->found.count, key);
    }
    return STATUS_OK;
}

/*
 * A row that got its reference after it was archived has the old one in its object, and could not
 * be found there after the delete. So such objects are rewritten first.
 */
static Status prepare_reference(Purge *purge, StoredCopies copies, Error *error)
{
    bool is_archived = false;

    for (size_t i = 0; i < copies.count; i++) {
        is_archived |= copies.items[i].has_live_object;
    }
    if (!is_archived) {
        return STATUS_OK;
    }
    TRY(move_runner_finish_open(purge->runner, may_hold_rows, purge, error));
    TRY(stored_copies_find(purge->runner->table, purge->selection, DEPTH_ROWS, purge->arena,
                           &copies, error));
    TRY(rewrite_all(purge, FOUND_IN_BUCKET, &copies, error));
    return table_stream(purge->runner->table, purge->selection,
                        (Cursor){NULL, MOST_REMEMBERED_KEYS}, remember_keys, purge, error);
}

/* A rewrite is a move, which does not copy the tombstones that keep a late retry from returning. */
static Status delete_again(const Purge *purge, Error *error)
{
    Table *table = purge->runner->table;

    if (cell_has_value(purge->selection->reference)) {
        return table_erase_keys(table, purge->selection, &purge->found, purge->timestamp, error);
    }
    return table_erase_rows(table, purge->selection, purge->timestamp, error);
}

static Status purge_all(Purge *purge, Error *error)
{
    Table *table = purge->runner->table;
    StoredCopies left;

    TRY(move_runner_finish_open(purge->runner, may_hold_rows, purge, error));
    TRY(orphan_files_remove(table, purge->selection->tenant, error));
    TRY(stored_copies_find(table, purge->selection, DEPTH_ROWS, purge->arena, &left, error));
    TRY(rewrite_all(purge, FOUND_IN_ARCHIVE, &left, error));
    TRY(purge->has_rewritten ? delete_again(purge, error) : STATUS_OK);
    if (left.count == 0) {
        return STATUS_OK;
    }
    return CONFLICT(error, "some is left in the %s %s: %s", copy_place_names[left.items->place],
                    left.items->name,
                    left.items->place == FOUND_IN_ORPHAN
                        ? "it is newer than the database's records, as after a restore, so look "
                          "into it and take it away yourself"
                        : "run it again once the moves of that time are reclaimed");
}

Status erasure_refuse_if_held(Table *table, const Read *selection, Arena *arena, Error *error)
{
    Route route;

    TRY(route_look_up(table, selection->tenant, arena, &route, error));
    return hold_refuse_if_held(&route, "erasure", error);
}

Status erasure_survey(Table *table, const Read *selection, Arena *arena, StoredCopies *copies,
                      Error *error)
{
    TRY(erasure_refuse_if_held(table, selection, arena, error));
    return stored_copies_find(table, selection, DEPTH_ENTRIES, arena, copies, error);
}

static Purge purge_of(MoveRunner *runner, const Read *selection, Arena *arena)
{
    Table *table = runner->table;

    return (Purge){runner, selection, arena, registry_key(table, selection->tenant, arena),
                   bounds_span(table, selection->range, arena)};
}

Status erasure_purge(MoveRunner *runner, const Read *selection, int64_t timestamp, Arena *arena,
                     Error *error)
{
    Purge purge = purge_of(runner, selection, arena);

    purge.timestamp = timestamp;
    return purge_all(&purge, error);
}

Status erasure_run(MoveRunner *runner, const Read *selection, StoredCopies copies, Arena *arena,
                   Error *error)
{
    Table *table = runner->table;
    Purge purge = purge_of(runner, selection, arena);

    if (cell_has_value(selection->reference)) {
        TRY(prepare_reference(&purge, copies, error));
    }
    purge.timestamp = clock_write_time();
    TRY(table_erase_and_check(table, selection, purge.timestamp, error));
    FAULT_POINT("erase.before_archives", error);
    TRY_IN(purge_all(&purge, error), error, "no read sees the rows, but the erase is not finished");
    return STATUS_OK;
}

json_t *erasure_list(StoredCopies copies)
{
    json_t *list = memory_check(json_array());

    for (size_t i = 0; i < copies.count; i++) {
        const StoredCopy *copy = &copies.items[i];

        json_array_append_new(
            list, memory_check(json_pack("{s:s, s:o, s:I}", "place", copy_place_names[copy->place],
                                         "name", json_of_text(copy->name), "count",
                                         (json_int_t)copy->count)));
    }
    return list;
}
