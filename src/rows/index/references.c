#include "rows/index/references.h"

#include "control/barrier.h"
#include "control/record.h"
#include "store/stamped_row.h"
#include "table/router.h"
#include "table/row_limits.h"

enum { SLOTS_PER_STEP = 256, ENTRIES_PER_PAGE = 1000, SWEEPS_AT_ONCE = 16 };

bool references_encode(const Table *table, Cell reference, Buffer *out)
{
    return key_encode(&table->backing.references, &reference, 1, out);
}

bool references_match(const Table *table, Row row, Bytes encoded)
{
    ScopedBuffer own = {0};

    return references_encode(table, row[table_reference_index(table)], &own) &&
           bytes_equal(buffer_bytes(&own), encoded);
}

static const Cell *slot_partition(const Table *table, const Cell *tenant, uint32_t slot_count,
                                  uint32_t slot, Arena *arena)
{
    return table_partition_key(table, tenant, cell_of_integer(arena, sizeof(int32_t), slot_count),
                               cell_of_integer(arena, sizeof(int32_t), slot), arena);
}

static Row behind_reference(Cell reference, const Cell *key, size_t count, Arena *arena)
{
    Cell *cells = arena_allocate(arena, (1 + count) * sizeof *cells);

    cells[0] = reference;
    for (size_t i = 0; i < count; i++) {
        cells[1 + i] = key[i];
    }
    return cells;
}

static KeyBound entry_bound(const Table *table, Cell reference, KeyBound bound, Arena *arena)
{
    Row prefix = behind_reference(reference, bound.prefix, bound.count, arena);

    return key_bound(&table->backing.references, prefix, 1 + bound.count, bound.after, arena);
}

Slice references_slice(const Table *table, const Cell *tenant, uint32_t slot_count, Cell reference,
                       KeyRange range, Arena *arena)
{
    KeyBound encoded = entry_bound(table, reference, key_range_all().start, arena);
    uint32_t slot = shard_of_key(encoded.order, slot_count);

    return (Slice){
        .relation = &table->backing.references,
        .partition = slot_partition(table, tenant, slot_count, slot, arena),
        .range = {entry_bound(table, reference, range.start, arena),
                  entry_bound(table, reference, range.end, arena)},
    };
}

typedef struct SlottedRow {
    uint32_t slot;
    const Write *write;
} SlottedRow;

static int compare_slots(const void *left, const void *right)
{
    uint32_t ours = ((const SlottedRow *)left)->slot;
    uint32_t theirs = ((const SlottedRow *)right)->slot;

    return (ours > theirs) - (ours < theirs);
}

Status references_collect(const Table *table, const Route *route, const Write *rows, size_t count,
                          Arena *arena, Entries *entries, Error *error)
{
    uint32_t slot_count = route->entry_slot_count;
    int64_t swept_at = table->definition.references_swept_at;
    size_t index = table_reference_index(table);
    SlottedRow *slotted = ARENA_ARRAY(arena, SlottedRow, count);
    size_t slotted_count = 0;
    Buffer encoded = {0};
    bool well_formed = true;

    for (size_t i = 0; i < count; i++) {
        const Write *write = &rows[i];

        if (cell_has_value(write->row[index])) {
            encoded.size = 0;
            well_formed &= references_encode(table, write->row[index], &encoded);
            slotted[slotted_count++] =
                (SlottedRow){shard_of_key(buffer_bytes(&encoded), slot_count), write};
        }
    }
    buffer_destroy(&encoded);
    if (!well_formed) {
        return FAIL(error, "a row's reference is malformed");
    }

    /* The entries of one slot then travel together. */
    qsort(slotted, slotted_count, sizeof *slotted, compare_slots);
    for (size_t i = 0; i < slotted_count; i++) {
        Write entry = *slotted[i].write;

        /* Where the reference is in the key, the row may have cells that outlive this TTL. */
        if (index < table->schema->clustering_count) {
            entry.ttl = TTL_NONE;
        }

        /*
         * It must get past the sweep. It no longer sorts with its row's writes, so it keeps no TTL.
         */
        if (swept_at != 0 && entry.timestamp <= swept_at) {
            entry.timestamp = swept_at + 2;
            entry.ttl = TTL_NONE;
        }
        entry.row =
            behind_reference(entry.row[index], entry.row, table->schema->clustering_count, arena);
        entry.partition =
            i > 0 && slotted[i - 1].slot == slotted[i].slot
                ? entries->writes[entries->count - 1].partition
                : slot_partition(table, entry.partition, slot_count, slotted[i].slot, arena);
        ARENA_PUSH(arena, entries->writes, entries->count, entry);
    }
    return STATUS_OK;
}

/* The TTL is the row's own, so it may go past a sweep: ahead of any write that does. */
static Write stamp_of_entry(const Table *table, const Cell *tenant, Row row, Arena *arena)
{
    const Schema *schema = table->schema;
    size_t index = table_reference_index(table);
    int64_t swept_at = table->definition.references_swept_at;
    Write entry = {tenant, row};

    if (index >= schema->clustering_count) {
        const Cell *stamps = row + stamp_index(schema, index);

        entry.timestamp = cell_integer(stamps[0]);
        entry.ttl = (int32_t)cell_integer(stamps[1]);
    } else {
        StampedCells cells = stamped_cells_of(table->store, schema, row, arena);

        entry.timestamp = cells.count > 0 ? stamped_cells_newest(cells) : clock_write_time();
    }
    entry.timestamp = swept_at != 0 ? MAX_OF(entry.timestamp, swept_at + 1) : entry.timestamp;
    return entry;
}

Status references_collect_stamped(const Table *table, const Route *route, const Cell *tenant,
                                  const Row *rows, size_t count, Arena *arena, Entries *entries,
                                  Error *error)
{
    Write *writes = ARENA_ARRAY(arena, Write, count);

    for (size_t i = 0; i < count; i++) {
        TRY(limits_check_row(table->schema, rows[i], rows[i][table_reference_index(table)], error));
        writes[i] = stamp_of_entry(table, tenant, rows[i], arena);
    }
    return references_collect(table, route, writes, count, arena, entries, error);
}

Status references_write(Table *table, const Entries *entries, Consistency consistency, Error *error)
{
    if (entries->count == 0) {
        return STATUS_OK;
    }
    return store_write(table->store, &table->backing.references, entries->writes, entries->count,
                       consistency, error);
}

static Status announce(Table *table, int64_t timestamp, Error *error)
{
    ScopedArena arena = {0};
    Definition definition;

    TRY(definition_read(table->store, table->name, &arena, &definition, error));
    if (!definition_is_still(&definition, table->definition.id) ||
        definition.references_swept_at >= timestamp) {
        return STATUS_OK;
    }
    definition.references_swept_at = timestamp;
    return definition_write(table->store, &definition, error);
}

Status references_announce_sweep(Table *table, int64_t timestamp, Error *error)
{
    TRY_RETRYING(announce(table, timestamp, error));
    return barrier_pass(table->process, (StateUpdate){0}, error);
}

/*
 * The entries of a range are in any slot, and one whose row has gone or changed cannot be found
 * from the rows. So all of the tenant's slots are swept, some at a time.
 */
typedef struct Sweep {
    Table *table;
    KeyRange range;
    int64_t timestamp;
    uint64_t *count; /* if not NULL, the entries are only counted */
    Slice slots[SLOTS_PER_STEP];
} Sweep;

typedef struct SlotSweep {
    const Sweep *sweep;
    Slice slot;
} SlotSweep;

static Status erase_slices(const Sweep *sweep, const Slice *slices, size_t count, Error *error)
{
    Table *table = sweep->table;

    if (sweep->count != NULL) {
        *sweep->count += count;
        return STATUS_OK;
    }
    return store_erase(table->store, slices, count, sweep->timestamp,
                       table->process->settings.consistency, error);
}

static Status sweep_page(void *context, const Page *page, Error *error)
{
    const SlotSweep *slot_sweep = context;
    const Sweep *sweep = slot_sweep->sweep;
    const Schema *schema = sweep->table->schema;
    ScopedArena arena = {0};
    ScopedBuffer key = {0};
    Slice *matching = NULL;
    size_t count = 0;

    for (size_t i = 0; i < page->count; i++) {
        Slice slice = slot_sweep->slot;

        key.size = 0;
        key_encode(schema, page->rows[i] + 1, schema->clustering_count, &key);
        if (key_range_holds(sweep->range, buffer_bytes(&key))) {
            slice.range = key_range_of_prefix(slice.relation, page->rows[i],
                                              slice.relation->clustering_count, &arena);
            ARENA_PUSH(&arena, matching, count, slice);
        }
    }

    return count == 0 ? STATUS_OK : erase_slices(sweep, matching, count, error);
}

static Status sweep_slot(void *argument, size_t index, Error *error)
{
    const Sweep *sweep = argument;
    SlotSweep slot_sweep = {sweep, sweep->slots[index]};
    Scan scan = {slot_sweep.slot, false, ENTRIES_PER_PAGE,
                 sweep->table->process->settings.consistency};

    return store_scan_all(sweep->table->store, scan, sweep_page, &slot_sweep, error);
}

static Status sweep_slots(Sweep *sweep, const Cell *tenant, uint32_t slot_count, Arena *arena,
                          Error *error)
{
    Table *table = sweep->table;
    size_t width = MIN_OF(table->store->parallelism, SWEEPS_AT_ONCE);

    for (uint32_t first = 0; first < slot_count; first += SLOTS_PER_STEP) {
        uint32_t count = MIN_OF(slot_count - first, SLOTS_PER_STEP);

        arena_rewind(arena);
        for (uint32_t i = 0; i < count; i++) {
            const Cell *partition = slot_partition(table, tenant, slot_count, first + i, arena);

            sweep->slots[i] = (Slice){&table->backing.references, partition, key_range_all()};
        }
        if (key_range_is_all(sweep->range) && sweep->count == NULL) {
            TRY(erase_slices(sweep, sweep->slots, count, error));
        } else {
            TRY(tasks_run(count, width, sweep_slot, sweep, error));
        }
    }
    return STATUS_OK;
}

static Status sweep_tenant(Sweep *sweep, const Cell *tenant, Error *error)
{
    ScopedArena route_arena = {0};
    ScopedArena step_arena = {0};
    Route route;

    TRY(route_look_up(sweep->table, tenant, &route_arena, &route, error));
    for (size_t i = 0; i < route.slot_count_count; i++) {
        TRY(sweep_slots(sweep, tenant, route.slot_counts[i], &step_arena, error));
    }
    return STATUS_OK;
}

Status references_erase_range(Table *table, const Cell *tenant, KeyRange range, int64_t timestamp,
                              Error *error)
{
    return sweep_tenant(&(Sweep){table, range, timestamp}, tenant, error);
}

Status references_count_range(Table *table, const Cell *tenant, KeyRange range, uint64_t *count,
                              Error *error)
{
    *count = 0;
    return sweep_tenant(&(Sweep){table, range, .count = count}, tenant, error);
}
