/*
 * Single rows are staged like any write, and go to the store as two bundles: the sources of moves
 * and then their targets. What is atomic on a plain table has all that reads see in one of them,
 * also the buckets that a batch's range deletes meet. Range deletes then take the usual path, which
 * reaches the rest.
 *
 * A delete reads its rows first, to take their reference entries with it. For more rows than a page
 * it sweeps the tenant's slots.
 */
#include "rows/write/batch.h"

#include "cql/protocol/reply.h"
#include "rows/write/erase.h"
#include "rows/write/old_deletes.h"
#include "rows/write/write_steps.h"
#include "runtime/fault.h"
#include "store/cassandra/cassandra.h"
#include "table/legal_hold.h"
#include "table/router.h"
#include "table/time_bounds.h"

enum { MOST_DOOMED_ROWS = 1000 };

typedef struct Application {
    const Actions *actions;
    Store *store;
    Arena *arena;
    size_t attempts;
    WriteSteps *table_steps; /* one for each table */
    size_t table_count;
    WriteBatch first;
    WriteBatch second;
} Application;

/* `table` is NULL unless the write is to be atomic with the others of its tenant. */
static void add_to_write_batch(WriteBatch *write_batch, const Schema *relation, Write write,
                               const Schema *table, Arena *arena)
{
    ARENA_PUSH(arena, write_batch->items, write_batch->count,
               ((PlacedWrite){relation, write, table}));
}

/* One DELETE may be left half done, since the database limits the size of what is atomic. */
static void add_placement(const Application *application, WriteBatch *write_batch,
                          const Placement *placement, bool is_read)
{
    for (Location location = 0; location < LOCATION_COUNT; location++) {
        for (size_t i = 0; i < placement->counts[location]; i++) {
            Write write = placement->writes[location][i];
            bool is_atomic = is_read && (application->actions->is_batch || !write_deletes(&write));

            add_to_write_batch(write_batch, table_relation(placement->table, location), write,
                               is_atomic ? placement->table->schema : NULL, placement->arena);
        }
    }
}

static Status find_write_steps(Application *application, Table *table, WriteSteps **steps,
                               Error *error)
{
    for (*steps = application->table_steps;
         application->table_count > 0 &&
         *steps < application->table_steps + application->table_count;
         ++*steps) {
        if ((*steps)->table == table) {
            return STATUS_OK;
        }
    }

    WriteSteps added = write_steps_begin(table, application->actions->count, application->arena);

    ARENA_PUSH(application->arena, application->table_steps, application->table_count, added);
    *steps = &application->table_steps[application->table_count - 1];
    return table_catch_up(table, error);
}

static Status add_range_delete(Application *application, const Action *action, Layout layout,
                               Error *error)
{
    Table *table = action->table;
    Arena *arena = application->arena;
    const Write *write = &action->write;
    LiveBucket live_bucket;
    BucketIterator iterator = {
        .table = table,
        .tenant = write->partition,
        .layout = layout,
        .left = bounds_span(table, write->operation->range, arena),
        .guessing = GUESS_NEVER,
        .arena = arena,
    };

    for (;;) {
        TRY(bucket_iterator_next(&iterator, &live_bucket, error));
        if (live_bucket.segment == NULL) {
            return STATUS_OK;
        }
        for (uint32_t shard = 0; shard < (uint32_t)live_bucket.bucket.cut.shards; shard++) {
            Write placed = *write;

            placed.partition =
                table_data_partition(table, write->partition, &live_bucket.bucket, shard, arena);
            add_to_write_batch(&application->first,
                               table_relation(table, live_bucket.bucket.location), placed,
                               table->schema, arena);
        }
    }
}

static Status stage(Application *application, const Action *action, Error *error)
{
    const Actions *actions = application->actions;
    WriteSteps *steps;
    Route route;
    Layout first;
    Layout second;

    if (action->table == NULL) {
        if (application->attempts == 0) {
            add_to_write_batch(&application->first, NULL, action->write, NULL, application->arena);
        }
        return STATUS_OK;
    }
    TRY(find_write_steps(application, action->table, &steps, error));
    TRY(action->write.row != NULL ? write_steps_add(steps, &action->write, 1, error)
                                  : write_steps_add_range(steps, &action->write, &route, error));
    if (action->write.operation->kind == OPERATION_DELETE) {
        TRY(old_delete_prepare(&steps->old_writes, &action->write, error));
    }
    if (action->write.row != NULL ||
        (!actions->is_atomic && !(actions->is_batch && actions->count > 1))) {
        return STATUS_OK;
    }
    route_for_writes(&route, false, application->arena, &first, &second);
    TRY(add_range_delete(application, action, first, error));
    return add_range_delete(application, action, second, error);
}

/*
 * A destination that is not read from is mended before the switch, so it needs no log. Nor can a
 * destination go with the sources if one of those has to judge a write first.
 */
static Status fill_write_batches(Application *application, Error *error)
{
    const Actions *actions = application->actions;
    size_t read_from_second = 0;
    size_t replay_count = 0;

    for (size_t i = 0; i < application->table_count; i++) {
        read_from_second += application->table_steps[i].rows_read_from_second;
        replay_count += application->table_steps[i].old_writes.count;
    }

    bool goes_as_one = actions->is_batch && read_from_second > 0 &&
                       read_from_second < actions->count && replay_count == 0;

    application->second.is_atomic = actions->is_atomic && read_from_second > 0;
    for (size_t i = 0; i < application->table_count; i++) {
        WriteSteps *steps = &application->table_steps[i];

        TRY(write_steps_prepare(steps, actions->consistency, error));
        add_placement(application, &application->first, &steps->first, true);
        add_placement(application, goes_as_one ? &application->first : &application->second,
                      &steps->second, read_from_second > 0);
    }
    return STATUS_OK;
}

static Status send_write_batches(Application *application, Error *error)
{
    Store *store = application->store;

    TRY(cassandra_apply(store, &application->first, application->arena, error));
    FAULT_POINT("batch.before_mirror", error);
    for (size_t i = 0; i < application->table_count; i++) {
        TRY(write_steps_prepare_second(&application->table_steps[i], error));
    }
    return write_steps_note_mirror(
        cassandra_apply(store, &application->second, application->arena, error));
}

static Status apply_write_batches(void *argument, Error *error)
{
    Application *application = argument;
    const Actions *actions = application->actions;

    application->table_steps = NULL;
    application->table_count = 0;
    application->first = application->second =
        (WriteBatch){.is_atomic = actions->is_atomic, .consistency = actions->consistency};
    for (size_t i = 0; i < actions->count; i++) {
        TRY(stage(application, &actions->items[i], error));
    }
    TRY(fill_write_batches(application, error));
    application->attempts++;

    Status outcome = send_write_batches(application, error);

    for (size_t i = 0; i < application->table_count; i++) {
        outcome =
            write_steps_finish(&application->table_steps[i], outcome, actions->consistency, error);
    }
    return outcome;
}

/* What is left to do for one delete, once the bundles are applied. */
typedef struct Aftermath {
    const Action *action;
    Read selection;
    Arena *arena;
    Slice *entries;
    size_t entry_count;
    bool needs_sweep;
} Aftermath;

static Status find_entries(void *argument, size_t index, Error *error)
{
    Aftermath *aftermath = (Aftermath *)argument + index;
    Table *table = aftermath->action->table;
    const Cell *tenant = aftermath->selection.tenant;
    Arena *arena = aftermath->arena;
    Cursor cursor = {NULL, NO_LIMIT};
    Route route;
    Rows rows;

    if (table->definition.reference == NULL) {
        return STATUS_OK;
    }
    TRY(route_look_up(table, tenant, arena, &route, error));
    if (!route_reaches_buckets(&route, SPAN_ALL)) {
        return STATUS_OK;
    }

    /* Rows among too many tombstones cannot be read, but can still be deleted. */
    Status status =
        table_read(table, &aftermath->selection, MOST_DOOMED_ROWS, &cursor, arena, &rows, error);

    if (status != STATUS_OK) {
        aftermath->needs_sweep = true;
        return error_code(error) == SERVER_READ_FAILURE ? STATUS_OK : status;
    }
    aftermath->needs_sweep = cursor.remaining > 0;
    for (size_t i = 0; i < rows.count && !aftermath->needs_sweep; i++) {
        Cell reference = rows.rows[i][table_reference_index(table)];
        KeyRange key = key_range_of_prefix(table->schema, rows.rows[i],
                                           table->schema->clustering_count, arena);

        for (size_t j = 0; j < route.slot_count_count && cell_has_value(reference); j++) {
            ARENA_PUSH(
                arena, aftermath->entries, aftermath->entry_count,
                references_slice(table, tenant, route.slot_counts[j], reference, key, arena));
        }
    }
    return STATUS_OK;
}

static Status finish_delete(void *argument, size_t index, Error *error)
{
    const Aftermath *aftermath = (Aftermath *)argument + index;
    const Read *selection = &aftermath->selection;
    Table *table = aftermath->action->table;
    int64_t timestamp = aftermath->action->write.timestamp;

    /* A row's delete that is stamped ahead of the clock needs a record, to hold in later moves. */
    if (aftermath->action->write.row == NULL || timestamp > clock_wall_micros() + CLOCK_SKEW) {
        TRY(table_erase_rows(table, selection, timestamp, error));
    }
    if (aftermath->needs_sweep) {
        return references_erase_range(table, selection->tenant, selection->range, timestamp, error);
    }
    return store_erase(table->store, aftermath->entries, aftermath->entry_count, timestamp,
                       selection->consistency, error);
}

Status batch_apply(Process *process, const Actions *actions, Arena *arena, Error *error)
{
    enum { DELETES_AT_ONCE = 8 };
    Application application = {actions, process->store, arena};
    Aftermath *aftermaths = NULL;
    size_t count = 0;

    for (size_t i = 0; i < actions->count; i++) {
        const Write *write = &actions->items[i].write;

        if (write->operation->kind == OPERATION_DELETE) {
            Read selection = {write->partition, write->operation->range,
                              .consistency = actions->consistency};

            ARENA_PUSH(arena, aftermaths, count,
                       ((Aftermath){&actions->items[i], selection, arena}));
        }
    }
    TRY(tasks_run(count, DELETES_AT_ONCE, find_entries, aftermaths, error));
    TRY(process_run_request(process, apply_write_batches, &application, error));
    return tasks_run(count, DELETES_AT_ONCE, finish_delete, aftermaths, error);
}
