/*
 * All of a write is one request, so one whose lease broke is placed and written again under the
 * layout that holds by then.
 */
#include "table/write.h"

#include "runtime/fault.h"
#include "table/staging.h"

typedef struct Writing {
    Table *table;
    const Write *rows;
    size_t count;
    Arena arena;
} Writing;

static Status write_sides(Staging *staging, Consistency consistency, Error *error)
{
    TRY(placement_write(&staging->first, consistency, error));
    FAULT_POINT("write.before_mirror", error);
    TRY(staging_prepare_second(staging, error));
    return staging_note_mirror(placement_write(&staging->second, consistency, error));
}

static Status write_rows(void *argument, Error *error)
{
    Writing *writing = argument;
    Consistency consistency = writing->table->node->settings.consistency;
    Staging staging = staging_begin(writing->table, writing->count, &writing->arena);

    arena_rewind(&writing->arena);
    TRY(staging_add(&staging, writing->rows, writing->count, error));
    TRY(staging_prepare(&staging, consistency, error));
    return staging_finish(&staging, write_sides(&staging, consistency, error), consistency, error);
}

Status table_write(Table *table, const Write *rows, size_t count, Error *error)
{
    Writing writing = {.table = table, .rows = rows, .count = count};
    Status status = count == 0 ? STATUS_OK : table_run(table, write_rows, &writing, error);

    arena_destroy(&writing.arena);
    return status;
}
