#include "cql/types/cell.h"

const uint8_t cell_unset_marker = 0;

Cell cell_of_integer(Arena *arena, size_t size, int64_t value)
{
    uint8_t *data = arena_allocate(arena, size);

    big_endian_store(data, size, (uint64_t)value);
    return bytes_of(data, size);
}

Cell *cells_copy(Arena *arena, const Cell *cells, size_t count)
{
    Cell *copy = arena_allocate(arena, count * sizeof *copy);

    for (size_t i = 0; i < count; i++) {
        copy[i] = cell_has_value(cells[i]) ? arena_copy(arena, cells[i]) : cells[i];
    }
    return copy;
}

bool cells_equal(const Cell *left, const Cell *right, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (cell_has_value(left[i]) != cell_has_value(right[i]) ||
            !bytes_equal(left[i], right[i])) {
            return false;
        }
    }
    return true;
}

size_t cells_size(const Cell *cells, size_t count)
{
    size_t size = 0;

    for (size_t i = 0; i < count; i++) {
        size += cells[i].size;
    }
    return size;
}

void cells_write(Buffer *buffer, const Cell *cells, size_t count)
{
    uint8_t *next = buffer_extend(buffer, cells_size(cells, count) + count * CELL_LENGTH_SIZE);

    for (size_t i = 0; i < count; i++) {
        Cell cell = cells[i];

        big_endian_store(next, CELL_LENGTH_SIZE, (uint64_t)cell_length(cell));
        next += CELL_LENGTH_SIZE;
        if (cell.data != NULL) {
            next = mempcpy(next, cell.data, cell.size);
        }
    }
}

void cells_pack(Buffer *buffer, const Cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cell_pack(buffer, cells[i]);
    }
}

Cell *cells_unpack(Reader *reader, Arena *arena, size_t count)
{
    Cell *cells = arena_allocate(arena, count * sizeof *cells);

    for (size_t i = 0; i < count; i++) {
        cells[i] = cell_unpack(reader);
    }
    return cells;
}
