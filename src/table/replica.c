/*
 * A copy keeps its cells' write times, so it commutes with every other write and delete, and
 * doing it twice or late changes nothing. Each row is one INSERT, which also sets its marker, and
 * an amendment for each atom whose time or TTL differs from the marker's. A row without a marker
 * has only amendments.
 */
#include "table/replica.h"

#include "store/atom.h"

typedef struct Copy {
    const Table *table;
    const Cell *partition;
    int32_t seconds_passed;
    Arena *arena;
    Replica replica;
} Copy;

static int32_t ttl_left(const Copy *copy, int32_t ttl)
{
    return ttl == TTL_NONE ? TTL_NONE : MAX_OF(ttl - copy->seconds_passed, 1);
}

static void add_amendment(Copy *copy, Row row, Atom atom)
{
    atom.ttl = ttl_left(copy, atom.ttl);
    ARENA_PUSH(copy->arena, copy->replica.amendments, copy->replica.amendment_count,
               ((Amendment){copy->partition, row, atom}));
}

static void take_apart(Copy *copy, Row row)
{
    const Schema *schema = copy->table->schema;
    Atoms atoms = atoms_of(copy->table->store, schema, row, copy->arena);
    Marker marker = marker_of(schema, row);
    Cell *cells = row_of_key(schema, row, copy->arena);

    marker = marker.state == MARKER_UNKNOWN ? marker_guess(atoms) : marker;
    for (size_t i = 0; i < atoms.count; i++) {
        const Atom *atom = &atoms.items[i];

        /* Inserting a whole non-frozen value would delete older elements that are on their way. */
        if (marker.state == MARKER_PRESENT && atom->written == marker.written &&
            atom->ttl == marker.ttl && !cell_has_value(atom->element)) {
            cells[atom->column] = atom->value;
        } else {
            add_amendment(copy, row, *atom);
        }
    }
    if (marker.state == MARKER_PRESENT) {
        copy->replica.writes[copy->replica.count++] =
            (Write){copy->partition, cells, marker.written, ttl_left(copy, marker.ttl)};
    }
}

Replica replica_of(const Table *table, const Cell *partition, const Row *rows, size_t count,
                   int32_t seconds_passed, Arena *arena)
{
    Copy copy = {table, partition, seconds_passed, arena, {ARENA_ARRAY(arena, Write, count)}};

    for (size_t i = 0; i < count; i++) {
        take_apart(&copy, rows[i]);
    }
    return copy.replica;
}

Status replica_amend(Table *table, const Schema *relation, const Replica *replica, Error *error)
{
    if (replica->amendment_count == 0) {
        return STATUS_OK;
    }
    return table->store->operations->amend(table->store, relation, replica->amendments,
                                           replica->amendment_count, CONSISTENCY_QUORUM, error);
}

Status replica_amend_in(Table *table, Layout layout, Replica *replica, Arena *arena, Error *error)
{
    Amendment *amendments = replica->amendments;
    Slice slice = {0};
    size_t count = 0;

    for (size_t i = 0; i < replica->amendment_count; i++) {
        if (!table_row_slice(table, amendments[i].partition, layout, amendments[i].key, arena,
                             &slice)) {
            continue;
        }
        if (count > 0 && cells_equal(amendments[count - 1].partition, slice.partition,
                                     slice.relation->partition_count)) {
            slice.partition = amendments[count - 1].partition;
        }
        amendments[count] = amendments[i];
        amendments[count++].partition = slice.partition;
    }
    replica->amendment_count = count;
    return replica_amend(table, slice.relation, replica, error);
}
