/* One value in the native protocol's encoding. It may also be null, or unset in a write. */
#ifndef PAIL_CQL_TYPES_CELL_H
#define PAIL_CQL_TYPES_CELL_H

#include "runtime/buffer.h"
#include "runtime/byte_reader.h"

/* A zeroed cell is null. An empty value has a size of 0 and data that is not NULL. */
typedef Bytes Cell;

extern const uint8_t cell_unset_marker;

#define CELL_NULL ((Cell){NULL, 0})
#define CELL_UNSET ((Cell){&cell_unset_marker, 0})

enum { CELL_LENGTH_SIZE = 4, CELL_LENGTH_NULL = -1, CELL_LENGTH_UNSET = -2 };

static inline bool cell_is_unset(Cell cell)
{
    return cell.data == &cell_unset_marker;
}

static inline bool cell_has_value(Cell cell)
{
    return cell.data != NULL && !cell_is_unset(cell);
}

/* The length that precedes the cell in frames and collections; negative for null and unset. */
static inline int64_t cell_length(Cell cell)
{
    if (cell_has_value(cell)) {
        return (int64_t)cell.size;
    }
    return cell.data == NULL ? CELL_LENGTH_NULL : CELL_LENGTH_UNSET;
}

/* Appends the cell with its length in front. */
static inline void cell_write(Buffer *buffer, Cell cell)
{
    buffer_add_integer(buffer, CELL_LENGTH_SIZE, (uint64_t)cell_length(cell));
    if (cell_has_value(cell)) {
        buffer_add(buffer, cell);
    }
}

static inline Cell cell_read(Reader *reader)
{
    int32_t length = (int32_t)reader_integer(reader, CELL_LENGTH_SIZE);

    return length < 0 ? CELL_NULL : reader_take(reader, (size_t)length);
}

/* Like cell_write and cell_read, with a shorter length in front: for pail's own formats. */
static inline void cell_pack(Buffer *buffer, Cell cell)
{
    buffer_add_varying(buffer, cell_has_value(cell) ? cell.size + 2 : cell_is_unset(cell));
    buffer_add(buffer, cell);
}

static inline Cell cell_unpack(Reader *reader)
{
    uint64_t tag = reader_varying(reader);

    if (tag < 2) {
        return tag == 0 ? CELL_NULL : CELL_UNSET;
    }
    return reader_take(reader, tag - 2);
}

/* The value of an integer cell of up to 8 bytes; 0 for any other. */
static inline int64_t cell_integer(Cell cell)
{
    return cell.size == 0 || cell.size > 8 ? 0 : big_endian_load_signed(cell.data, cell.size);
}

Cell cell_of_integer(Arena *arena, size_t size, int64_t value);

static inline Cell cell_of_bigint(Arena *arena, int64_t value)
{
    return cell_of_integer(arena, sizeof value, value);
}

Cell *cells_copy(Arena *arena, const Cell *cells, size_t count);
bool cells_equal(const Cell *left, const Cell *right, size_t count);
size_t cells_size(const Cell *cells, size_t count);
void cells_write(Buffer *buffer, const Cell *cells, size_t count);
void cells_pack(Buffer *buffer, const Cell *cells, size_t count);
Cell *cells_unpack(Reader *reader, Arena *arena, size_t count);

#endif
