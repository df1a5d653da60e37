/*
 * A copy keeps its cells' write times, so it commutes with every mirrored write and delete, and
 * doing it twice or late changes nothing. Each row is one INSERT, which also sets its marker, and
 * an amendment for each atom whose time or TTL differs from the marker's. The marker itself cannot
 * be read: it takes the time of the oldest atom and the longest TTL.
 */
#include "move/copy.h"

#include "runtime/fault.h"
#include "store/atom.h"
#include "table/placement.h"
#include "table/references.h"

/* Any delete beats it. The lowest value of all means "no timestamp" to the database. */
#define BARE_KEY_TIME (INT64_MIN + 1)

typedef struct Copy {
    const Leg *leg;
    Layout target;
    int32_t seconds_passed;
    const Schema *amended; /* the target's relation */
    Amendment *amendments;
    size_t amendment_count;
} Copy;

static int32_t ttl_left(const Copy *copy, int32_t ttl)
{
    return ttl == TTL_NONE ? TTL_NONE : MAX_OF(ttl - copy->seconds_passed, 1);
}

static void add_amendment(Copy *copy, Row row, Atom atom)
{
    const Leg *leg = copy->leg;
    Slice slice;

    if (!table_row_slice(leg->table, leg->tenant, copy->target, row, leg->arena, &slice)) {
        return;
    }
    if (copy->amendment_count > 0) {
        const Cell *previous = copy->amendments[copy->amendment_count - 1].partition;

        if (cells_equal(previous, slice.partition, slice.relation->partition_count)) {
            slice.partition = previous;
        }
    }
    atom.ttl = ttl_left(copy, atom.ttl);
    copy->amended = slice.relation;
    ARENA_PUSH(leg->arena, copy->amendments, copy->amendment_count,
               ((Amendment){slice.partition, row, atom}));
}

static Write take_apart(Copy *copy, Row row)
{
    const Leg *leg = copy->leg;
    const Schema *schema = leg->table->schema;
    Atoms atoms = atoms_of(leg->table->store, schema, row, leg->arena);
    Cell *cells = arena_allocate(leg->arena, schema_row_size(schema) * sizeof *cells);
    int32_t longest_ttl = atoms_longest_ttl(atoms);
    int64_t oldest = INT64_MAX;

    for (size_t i = 0; i < schema_row_size(schema); i++) {
        cells[i] = i < schema->clustering_count ? row[i] : CELL_UNSET;
    }
    if (atoms.count == 0) {
        return (Write){leg->tenant, cells, BARE_KEY_TIME, TTL_DEFAULT};
    }
    for (size_t i = 0; i < atoms.count; i++) {
        oldest = MIN_OF(oldest, atoms.items[i].written);
    }
    for (const Atom *atom = atoms.items; atom < atoms.items + atoms.count; atom++) {
        /* Inserting a whole non-frozen value would delete older elements that are on their way. */
        if (atom->written == oldest && atom->ttl == longest_ttl && !cell_has_value(atom->element)) {
            cells[atom->column] = atom->value;
        } else {
            add_amendment(copy, row, *atom);
        }
    }
    return (Write){leg->tenant, cells, oldest, ttl_left(copy, longest_ttl)};
}

/* Entries hold logical keys, so only rows that come into the buckets from outside need them. */
static Status write_entries(const Leg *leg, const Route *route, const Passage *passage,
                            const Rows *rows, Error *error)
{
    Entries entries = {0};

    if (leg->table->definition.reference == NULL ||
        layout_at_home(passage->source, HOME_ORIGIN, leg->arena).count == 0 ||
        layout_at_home(passage->target, HOME_BUCKETS, leg->arena).count == 0) {
        return STATUS_OK;
    }
    TRY(references_collect_stamped(leg->table, route, leg->tenant, rows->rows, rows->count,
                                   leg->arena, &entries, error));
    return references_write(leg->table, &entries, CONSISTENCY_QUORUM, error);
}

Status copy_rows(const Leg *leg, const Route *route, const Passage *passage, const Rows *rows,
                 Millis read_at, Error *error)
{
    Store *store = leg->table->store;
    Copy copy = {leg, passage->target, (int32_t)((clock_steady() - read_at) / 1000)};
    Write *writes = ARENA_ARRAY(leg->arena, Write, rows->count);
    Placement placement = {leg->table, leg->arena, rows->count, .has_copies = true};

    for (size_t i = 0; i < rows->count; i++) {
        writes[i] = take_apart(&copy, rows->rows[i]);
    }
    TRY(placement_add(&placement, passage->target, writes, rows->count, error));
    TRY(placement_open(&placement, error));
    TRY(write_entries(leg, route, passage, rows, error));
    FAULT_POINT("copy.before_rows", error);
    TRY(placement_write(&placement, CONSISTENCY_QUORUM, error));
    if (copy.amendment_count == 0) {
        return STATUS_OK;
    }
    FAULT_POINT("copy.before_amendments", error);
    return store->operations->amend(store, copy.amended, copy.amendments, copy.amendment_count,
                                    CONSISTENCY_QUORUM, error);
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

static Status copy_page(void *argument, Error *error)
{
    Leg *leg = argument;
    const Passage *passage;
    Route route;
    Rows rows;

    TRY(leg_find_passage(leg, STAGE_MIRRORED, STAGE_MIRRORED, &route, &passage, error));
    TRY(leg_read(leg, passage->source, leg->range, leg->wanted, CONSISTENCY_QUORUM, &rows, error));
    Millis read_at = clock_steady();

    FAULT_POINT("copy.read", error);
    leg->last = rows.last;
    leg->findings = (Findings){.size = {rows.count, rows.bytes}};
    for (size_t i = 0; i < rows.count; i++) {
        leg->findings.bare += is_bare(leg->table->schema, rows.rows[i]);
    }
    return rows.count == 0 ? STATUS_OK : copy_rows(leg, &route, passage, &rows, read_at, error);
}

Status copy_leg(Leg *leg, Error *error)
{
    return table_run(leg->table, copy_page, leg, error);
}
