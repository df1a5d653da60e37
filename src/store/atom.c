#include "store/atom.h"

#include "cql/members.h"
#include "cql/sort_key.h"

static Reader list_items(Cell list)
{
    Reader reader = reader_of(list);

    reader_take(&reader, CELL_LENGTH_SIZE);
    return reader;
}

/* The lists of stamps follow the elements, and have a null for each field that is absent. */
static void add_elements(const Type *type, size_t column, Cell value, const Cell *stamps,
                         Arena *arena, Atoms *atoms)
{
    Members members = members_of(type, value);
    Reader times = list_items(stamps[0]);
    Reader ttls = list_items(stamps[1]);

    while (members_next(&members)) {
        Atom atom = {column, members.cell, bytes_of_string("")};

        atom.written = cell_integer(cell_read(&times));
        atom.ttl = (int32_t)cell_integer(cell_read(&ttls));
        if (type->kind == TYPE_USER) {
            atom.element = cell_of_integer(arena, sizeof(int16_t), (int64_t)members.taken - 1);
            atom.value = members.cell;
        } else if (type->kind == TYPE_MAP) {
            members_next(&members);
            atom.value = members.cell;
        }
        if (cell_has_value(atom.value)) {
            ARENA_PUSH(arena, atoms->items, atoms->count, atom);
        }
    }
}

Atoms atoms_of(const Store *store, const Schema *relation, Row row, Arena *arena)
{
    const Column *columns = schema_row_columns(relation);
    Atoms atoms = {0};

    for (size_t column = relation->clustering_count; column < schema_row_size(relation); column++) {
        const Cell *stamps = row + stamp_index(relation, column);

        if (!cell_has_value(row[column])) {
            continue;
        }
        if (store->stamps_elements && type_is_multicell(columns[column].type)) {
            add_elements(columns[column].type, column, row[column], stamps, arena, &atoms);
        } else {
            Atom atom = {column, CELL_NULL, row[column], cell_integer(stamps[0]),
                         (int32_t)cell_integer(stamps[1])};

            ARENA_PUSH(arena, atoms.items, atoms.count, atom);
        }
    }
    return atoms;
}

static Cell cell_of_ttl(const Atom *atom, Arena *arena)
{
    return atom == NULL || atom->ttl == TTL_NONE
               ? CELL_NULL
               : cell_of_integer(arena, sizeof(int32_t), atom->ttl);
}

/* The reverse of add_elements. */
static void join_elements(const Type *type, Atoms atoms, Cell *value, Cell *stamps, Arena *arena)
{
    bool has_fields = type->kind == TYPE_USER;
    size_t count = has_fields ? type->member_count : atoms.count;
    Buffer joined = {0};
    Buffer times = {0};
    Buffer ttls = {0};

    if (!has_fields) {
        buffer_add_integer(&joined, CELL_LENGTH_SIZE, count);
    }
    buffer_add_integer(&times, CELL_LENGTH_SIZE, count);
    buffer_add_integer(&ttls, CELL_LENGTH_SIZE, count);
    for (size_t i = 0, taken = 0; i < count; i++) {
        bool is_there = taken < atoms.count &&
                        (!has_fields || cell_integer(atoms.items[taken].element) == (int64_t)i);
        const Atom *atom = is_there ? &atoms.items[taken++] : NULL;

        if (!has_fields) {
            cell_write(&joined, atoms.items[i].element);
        }
        if (type->kind != TYPE_SET) {
            cell_write(&joined, atom != NULL ? atom->value : CELL_NULL);
        }
        cell_write(&times, atom != NULL ? cell_of_bigint(arena, atom->written) : CELL_NULL);
        cell_write(&ttls, cell_of_ttl(atom, arena));
    }
    *value = buffer_finish(&joined, arena);
    stamps[0] = buffer_finish(&times, arena);
    stamps[1] = buffer_finish(&ttls, arena);
}

Cell *atoms_to_row(const Store *store, const Schema *relation, Row key, Atoms atoms, Arena *arena)
{
    Cell *row = ARENA_ARRAY(arena, Cell, stamped_row_size(relation));

    memcpy(row, key, relation->clustering_count * sizeof *row);
    for (size_t first = 0, end = 0; first < atoms.count; first = end) {
        Atom *atom = &atoms.items[first];
        const Type *type = schema_row_columns(relation)[atom->column].type;
        Cell *stamps = row + stamp_index(relation, atom->column);

        while (end < atoms.count && atoms.items[end].column == atom->column) {
            end++;
        }
        if (store->stamps_elements && type_is_multicell(type)) {
            join_elements(type, (Atoms){atom, end - first}, &row[atom->column], stamps, arena);
        } else {
            row[atom->column] = atom->value;
            stamps[0] = cell_of_bigint(arena, atom->written);
            stamps[1] = cell_of_ttl(atom, arena);
        }
    }
    return row;
}

int atoms_compare(const Schema *relation, const Atom *left, const Atom *right)
{
    const Type *type = schema_row_columns(relation)[left->column].type;
    Buffer ours = {0};
    Buffer theirs = {0};

    if (left->column != right->column) {
        return left->column < right->column ? -1 : 1;
    }
    if (type->kind == TYPE_USER || bytes_equal(left->element, right->element)) {
        return bytes_compare(left->element, right->element);
    }
    sort_key_add(type->members[0].type, left->element, false, &ours);
    sort_key_add(type->members[0].type, right->element, false, &theirs);

    int order = bytes_compare(buffer_bytes(&ours), buffer_bytes(&theirs));
    buffer_destroy(&ours);
    buffer_destroy(&theirs);
    return order;
}

const Atom *atoms_find(const Schema *relation, Atoms atoms, const Atom *place, size_t *next)
{
    for (; *next < atoms.count; ++*next) {
        int order = atoms_compare(relation, &atoms.items[*next], place);

        if (order >= 0) {
            return order == 0 ? &atoms.items[*next] : NULL;
        }
    }
    return NULL;
}

int64_t atoms_newest(Atoms atoms)
{
    int64_t newest = INT64_MIN;

    for (size_t i = 0; i < atoms.count; i++) {
        newest = MAX_OF(newest, atoms.items[i].written);
    }
    return newest;
}

int32_t atoms_longest_ttl(Atoms atoms)
{
    int32_t longest = TTL_NONE;

    for (size_t i = 0; i < atoms.count; i++) {
        if (atoms.items[i].ttl == TTL_NONE) {
            return TTL_NONE;
        }
        longest = MAX_OF(longest, atoms.items[i].ttl);
    }
    return longest;
}

/* The write time is null if the marker is unknown, and empty if there is none. */
Marker marker_of(const Schema *relation, Row row)
{
    const Cell *stamps = row + stamp_index(relation, schema_row_size(relation));

    if (stamps[0].size == 0) {
        return (Marker){cell_has_value(stamps[0]) ? MARKER_ABSENT : MARKER_UNKNOWN};
    }
    return (Marker){MARKER_PRESENT, cell_integer(stamps[0]), (int32_t)cell_integer(stamps[1])};
}

void marker_set(const Schema *relation, Cell *row, Marker marker, Arena *arena)
{
    Cell *stamps = row + stamp_index(relation, schema_row_size(relation));

    stamps[0] = marker.state == MARKER_ABSENT ? bytes_of_string("") : CELL_NULL;
    stamps[1] = CELL_NULL;
    if (marker.state == MARKER_PRESENT) {
        stamps[0] = cell_of_bigint(arena, marker.written);
        stamps[1] = cell_of_ttl(&(Atom){.ttl = marker.ttl}, arena);
    }
}

Marker marker_guess(Atoms atoms)
{
    Marker marker = {MARKER_PRESENT, atoms.count > 0 ? INT64_MAX : BARE_KEY_TIME,
                     atoms_longest_ttl(atoms)};

    for (size_t i = 0; i < atoms.count; i++) {
        marker.written = MIN_OF(marker.written, atoms.items[i].written);
    }
    return marker;
}
