/*
 * The order is what keeps a row findable whenever the process dies: the bucket's directory entry,
 * then the reference entry, then the row. During a move the row goes to the source first, so
 * whatever the target holds, the source has had. All of it is one request, so a write whose lease
 * broke is placed and written again under the layout that holds by then.
 */
#include "table/write.h"

#include "runtime/fault.h"
#include "table/placement.h"
#include "table/references.h"
#include "table/router.h"
#include "table/row_limits.h"

/* Neighbouring rows of one tenant. */
typedef struct Run {
    const Write *rows;
    size_t count;
    Span span;
    Route route;
} Run;

typedef struct Writing {
    Table *table;
    const Write *rows;
    size_t count;
    size_t attempts;
    Arena arena;
    Run *runs;
    size_t run_count;
    Placement first;
    Placement second;
    Entries entries;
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
            ARENA_PUSH(&writing->arena, writing->runs, writing->run_count,
                       ((Run){.rows = write, .span = SPAN_NONE}));
        }
        TRY(limits_check_row(table->schema, write->row,
                             has_reference ? write->row[reference] : CELL_NULL, error));

        Run *run = &writing->runs[writing->run_count - 1];
        Instant instant = table_instant_of(table, write->row);

        run->span = span_cover(run->span, (Span){instant, instant + 1});
        run->count++;
    }
    return STATUS_OK;
}

static Status route_run(void *argument, size_t index, Error *error)
{
    Writing *writing = argument;
    Run *run = &writing->runs[index];

    return route_for_writing(writing->table, run->rows->partition, run->span, &writing->arena,
                             &run->route, error);
}

static Status place_run(Writing *writing, const Run *run, Error *error)
{
    Table *table = writing->table;
    Layout first;
    Layout second;

    route_for_writes(&run->route, &writing->arena, &first, &second);
    TRY(placement_add(&writing->first, first, run->rows, run->count, error));
    TRY(placement_add(&writing->second, second, run->rows, run->count, error));
    if (table->definition.reference == NULL ||
        !route_reaches(&run->route, HOME_BUCKETS, run->span)) {
        return STATUS_OK;
    }
    return references_collect(table, &run->route, run->rows, run->count, &writing->arena,
                              &writing->entries, error);
}

/* While the lease was broken, an erase may have taken the first attempt's entries for stale. */
static void renew_entries(Entries *entries)
{
    int64_t now = clock_write_time();

    for (size_t i = 0; i < entries->count; i++) {
        entries->writes[i].timestamp = MAX_OF(entries->writes[i].timestamp, now);
    }
}

static Status write_rows(void *argument, Error *error)
{
    Writing *writing = argument;
    Table *table = writing->table;
    Consistency consistency = table->node->settings.consistency;
    Arena *arena = &writing->arena;

    arena_rewind(arena);
    *writing = (Writing){table, writing->rows, writing->count, writing->attempts + 1, *arena};
    writing->first = writing->second = (Placement){table, arena, writing->count};

    TRY(check_and_group(writing, error));
    TRY(tasks_run(writing->run_count, table->store->parallelism, route_run, writing, error));
    for (const Run *run = writing->runs; run < writing->runs + writing->run_count; run++) {
        TRY(place_run(writing, run, error));
    }
    if (writing->attempts > 1) {
        renew_entries(&writing->entries);
    }

    TRY(placement_open(&writing->first, error));
    TRY(placement_open(&writing->second, error));
    FAULT_POINT("write.before_references", error);
    TRY(references_write(table, &writing->entries, consistency, error));
    FAULT_POINT("write.before_rows", error);
    TRY(placement_write(&writing->first, consistency, error));
    FAULT_POINT("write.before_mirror", error);
    return placement_write(&writing->second, consistency, error);
}

Status table_write(Table *table, const Write *rows, size_t count, Error *error)
{
    Writing writing = {.table = table, .rows = rows, .count = count};
    Status status = count == 0 ? STATUS_OK : table_run(table, write_rows, &writing, error);

    arena_destroy(&writing.arena);
    return status;
}
