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
