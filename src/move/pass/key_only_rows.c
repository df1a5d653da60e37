#include "move/pass/key_only_rows.h"

#include "rows/index/directory.h"
#include "store/stamped_row.h"
#include "table/router.h"
#include "table/tenants.h"

typedef struct Filling {
    Table *table;
    const Cell *tenant;
    Layout destination;
    Arena *arena;
    bool has_deletes;
    RecordedDelete *deletes;
    size_t delete_count;
} Filling;

static Status check_hold(const Filling *filling, Error *error)
{
    Table *table = filling->table;
    Route route;

    TRY(route_for_reading(table, filling->tenant, filling->arena, &route, error));
    if (route.is_held && table->definition.key_ttl != KEY_TTL_NONE) {
        return FAIL(
            error,
            "the tenant %.200s is under legal hold, and the key TTL would have its rows expire "
            "that are only a key. Move it with pail set %s --key-ttl none, or once the hold is "
            "lifted",
            arena_string(filling->arena, tenant_show(table, filling->tenant, filling->arena)),
            table->name);
    }
    return STATUS_OK;
}

/*
 * The marker must be newer than the deletes from before the move: the key has survived them, and
 * the destination gets them too.
 */
static Status guess_of_bare_key(Filling *filling, Row row, Marker *marker, Error *error)
{
    Table *table = filling->table;
    int32_t ttl = table->definition.key_ttl;
    Bytes key = row_order(table->schema, row, filling->arena);

    if (ttl == KEY_TTL_UNSET) {
        return FAIL(error,
                    "the row (%.200s) has no value beside its key, and the database does not tell "
                    "when such a row expires. Say so, and run the command again: pail set %s "
                    "--key-ttl none if these rows never expire, or such as --key-ttl 2d to have "
                    "their copies expire after that long",
                    tenant_show_row(table, filling->tenant, row, filling->arena), table->name);
    }
    if (!filling->has_deletes) {
        TRY(check_hold(filling, error));
        TRY(directory_read_deletes(
            table, filling->tenant, filling->destination.segments->generation, key_range_all(),
            filling->arena, &filling->deletes, &filling->delete_count, error));
        filling->has_deletes = true;
    }
    *marker = (Marker){MARKER_PRESENT, BARE_KEY_TIME, ttl == KEY_TTL_NONE ? TTL_NONE : ttl};
    for (size_t i = 0; i < filling->delete_count; i++) {
        const RecordedDelete *earlier = &filling->deletes[i];

        if (earlier->is_older && earlier->timestamp < INT64_MAX &&
            key_range_holds(earlier->range, key)) {
            marker->written = MAX_OF(marker->written, earlier->timestamp + 1);
        }
    }
    return STATUS_OK;
}

static bool is_bare(const Schema *schema, Row row)
{
    for (size_t i = schema->clustering_count; i < schema_row_size(schema); i++) {
        if (cell_has_value(row[i])) {
            return false;
        }
    }
    return true;
}

Status key_only_rows_fill_in(Table *table, const Cell *tenant, Layout destination, Rows *rows,
                             Arena *arena, Error *error)
{
    const Schema *schema = table->schema;
    Filling filling = {table, tenant, destination, arena};

    for (size_t i = 0; i < rows->count; i++) {
        Marker marker;

        if (marker_of(schema, rows->rows[i]).state == MARKER_UNKNOWN &&
            is_bare(schema, rows->rows[i])) {
            Cell *filled = cells_copy(arena, rows->rows[i], stamped_row_size(schema));

            TRY(guess_of_bare_key(&filling, filled, &marker, error));
            marker_set(schema, filled, marker, arena);
            rows->rows[i] = filled;
        }
    }
    return STATUS_OK;
}
