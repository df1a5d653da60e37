/* Rows go before their reference entries, so that a row that is still there can still be found. */
#include "table/erase.h"

#include "runtime/fault.h"
#include "table/directory.h"
#include "table/find.h"
#include "table/references.h"
#include "table/row_limits.h"
#include "table/stream.h"

typedef struct Erasure {
    Table *table;
    const Read *selection;
    int64_t timestamp;
    const Rows *rows;
    Arena arena;
} Erasure;

static Status delete_range(void *argument, Error *error)
{
    const Erasure *erasure = argument;

    return directory_delete(erasure->table, erasure->selection->tenant, erasure->selection->range,
                            erasure->timestamp, error);
}

static Status erase_slices(const Erasure *erasure, const Slice *slices, size_t count, Error *error)
{
    Table *table = erasure->table;

    return table->store->operations->erase(table->store, slices, count, erasure->timestamp,
                                           table->node->settings.consistency, error);
}

static Status delete_rows(void *argument, Error *error)
{
    Erasure *erasure = argument;
    const Cell *tenant = erasure->selection->tenant;
    Arena *arena = &erasure->arena;
    Route route;

    arena_rewind(arena);
    TRY(route_for_reading(erasure->table, tenant, arena, &route, error));

    Slice *slices = ARENA_ARRAY(arena, Slice, erasure->rows->count);
    for (size_t i = 0; i < erasure->rows->count; i++) {
        slices[i] =
            slice_of_row(erasure->table, tenant, route.layout, erasure->rows->rows[i], arena);
    }
    return erase_slices(erasure, slices, erasure->rows->count, error);
}

static Status erase_found(void *context, const Cell *tenant, const Rows *rows, Error *error)
{
    Erasure *erasure = context;

    (void)tenant;
    erasure->rows = rows;
    return table_run(erasure->table, delete_rows, erasure, error);
}

static Status delete_entries(void *argument, Error *error)
{
    Erasure *erasure = argument;
    const Read *selection = erasure->selection;
    Slice slices[1 + REGISTRY_MAX_SLOT_COUNTS];
    Route route;

    TRY(route_for_reading(erasure->table, selection->tenant, &erasure->arena, &route, error));
    for (size_t i = 0; i < route.slot_count_count; i++) {
        slices[i] = references_slice(erasure->table, selection->tenant, route.slot_counts[i],
                                     selection->reference, selection->range, &erasure->arena);
    }
    return erase_slices(erasure, slices, route.slot_count_count, error);
}

static Status erase(Erasure *erasure, Error *error)
{
    Table *table = erasure->table;
    const Read *selection = erasure->selection;

    if (cell_has_value(selection->reference)) {
        TRY(table_stream(table, selection, (Cursor){NULL, NO_LIMIT}, erase_found, erasure, error));
        FAULT_POINT("erase.before_references", error);
        return table_run(table, delete_entries, erasure, error);
    }

    TRY(table_run(table, delete_range, erasure, error));
    FAULT_POINT("erase.before_references", error);
    if (table->definition.reference == NULL) {
        return STATUS_OK;
    }
    return references_erase_range(table, selection->tenant, selection->range, erasure->timestamp,
                                  error);
}

Status table_erase(Table *table, const Read *selection, int64_t timestamp, Error *error)
{
    Erasure erasure = {.table = table, .selection = selection, .timestamp = timestamp};

    TRY(limits_check_tenant(table->schema, selection->tenant, error));
    Status status = key_range_is_empty(selection->range) ? STATUS_OK : erase(&erasure, error);

    arena_destroy(&erasure.arena);
    return status;
}
