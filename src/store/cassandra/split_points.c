#include "store/cassandra/split_points.h"

#include "cql/types/number.h"
#include "cql/types/uuid.h"
#include "runtime/utf8.h"

#include <math.h>

enum {
    SIGN = 0x80,
    WIDEST_NUMBER = 16,
    DECIMAL_PLACES = 18,
    IPV4_SIZE = 4,
    IPV6_SIZE = 16,
    ASCII_END = 0x80,
    FIRST_SURROGATE = 0xd800,
    SURROGATES_END = 0xe000,
    UNICODE_END = 0x110000,
};

static uint8_t *padded(Bytes ordinal, size_t size, Arena *arena)
{
    uint8_t *data = ARENA_ARRAY(arena, uint8_t, size + 1);

    for (size_t i = 0; i < MIN_OF(ordinal.size, size); i++) {
        data[i] = ordinal.data[i];
    }
    return data;
}

static Cell signed_value(Bytes ordinal, size_t size, Arena *arena)
{
    uint8_t *data = padded(ordinal, size, arena);

    data[0] ^= SIGN;
    return bytes_of(data, size);
}

/* A negative NaN would sort last, so -Infinity is returned in its place. */
static Cell real_of(Bytes ordinal, size_t size, Arena *arena)
{
    uint8_t *data = padded(ordinal, size, arena);
    bool is_negative = data[0] < SIGN;

    for (size_t i = 0; i < size; i++) {
        data[i] ^= is_negative ? UINT8_MAX : (i == 0) * SIGN;
    }
    if (is_negative && isnan(real_value(bytes_of(data, size)))) {
        return bytes_of(
            padded(bytes_of_string(size == sizeof(float) ? "\xff\x80" : "\xff\xf0"), size, arena),
            size);
    }
    return bytes_of(data, size);
}

/* The ordinal is the version, the time or else the other bits of the first half, and the second. */
static Cell uuid_of(TypeKind kind, Bytes ordinal, Arena *arena)
{
    uint8_t *data = padded(ordinal, UUID_SIZE, arena);
    uint64_t version = data[0] >> 4;
    uint64_t bits = big_endian_load(data, 8) % TICKS_END;

    if (kind == TYPE_TIMEUUID && version > 0) {
        return CELL_NULL;
    }
    if (kind == TYPE_TIMEUUID || version == 1) {
        memcpy(data, uuid_at_edge(bits, false, arena).data, 8);
    } else {
        big_endian_store(data, 8, (bits >> 12) << 16 | version << 12 | (bits & 0x0fff));
    }
    for (size_t i = 8; kind == TYPE_TIMEUUID && i < UUID_SIZE; i++) {
        data[i] ^= SIGN;
    }
    return bytes_of(data, UUID_SIZE);
}

/* The first character that is not less than the bytes, or `end`. */
static uint32_t first_character_from(Bytes bytes, uint32_t end)
{
    ScopedBuffer encoded = {0};
    uint32_t low = 0;

    for (uint32_t high = end; low < high;) {
        uint32_t middle = low + (high - low) / 2;

        encoded.size = 0;
        utf8_add(&encoded,
                 middle >= FIRST_SURROGATE && middle < SURROGATES_END ? SURROGATES_END : middle);
        if (bytes_compare(buffer_bytes(&encoded), bytes) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low >= FIRST_SURROGATE && low < SURROGATES_END ? SURROGATES_END : low;
}

/* The database takes no text that ends inside a character, not even as a bound. */
static Cell text_of(TypeKind kind, Bytes ordinal, Arena *arena)
{
    uint32_t end = kind == TYPE_ASCII ? ASCII_END : UNICODE_END;
    Bytes whole = ordinal;
    Buffer text = {0};

    while (whole.size > 0 && (!utf8_is_valid(whole) ||
                              (kind == TYPE_ASCII && whole.data[whole.size - 1] >= ASCII_END))) {
        whole.size--;
    }
    if (whole.size == ordinal.size) {
        return bytes_of(padded(whole, whole.size, arena), whole.size);
    }

    uint32_t last = first_character_from(bytes_after(ordinal, whole.size), end);

    if (last == end) {
        return CELL_NULL;
    }
    buffer_add(&text, whole);
    utf8_add(&text, last);
    return buffer_finish(&text, arena);
}

static Cell decimal_of(Bytes ordinal, Arena *arena)
{
    Buffer decimal = {0};

    buffer_add_integer(&decimal, DECIMAL_SCALE_SIZE, DECIMAL_PLACES);
    buffer_add(&decimal, signed_value(ordinal, WIDEST_NUMBER, arena));
    return buffer_finish(&decimal, arena);
}

/*
 * A collection, tuple or user type with only its first member. A map's key gets the lowest value.
 */
static Cell composite_of(const Type *type, Bytes ordinal, Arena *arena)
{
    Cell first = split_point_value(type->members[0].type, ordinal, arena);
    Cell second = type->kind == TYPE_MAP
                      ? split_point_value(type->members[1].type, (Bytes){0}, arena)
                      : first;
    Buffer value = {0};

    if (!cell_has_value(first) || !cell_has_value(second)) {
        return CELL_NULL;
    }
    if (type->kind != TYPE_TUPLE && type->kind != TYPE_USER) {
        buffer_add_integer(&value, CELL_LENGTH_SIZE, 1);
    }
    cell_write(&value, first);
    if (type->kind == TYPE_MAP) {
        cell_write(&value, second);
    }
    return buffer_finish(&value, arena);
}

Cell split_point_value(const Type *type, Bytes ordinal, Arena *arena)
{
    size_t size = type_fixed_size(type);

    switch (type->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
    case TYPE_TIMESTAMP:
        return signed_value(ordinal, size, arena);
    case TYPE_DATE:
    case TYPE_TIME:
        return bytes_of(padded(ordinal, size, arena), size);
    case TYPE_BOOLEAN:
        return cell_of_integer(arena, size, ordinal.size > 0 && ordinal.data[0] >= SIGN);
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        return real_of(ordinal, size, arena);
    case TYPE_UUID:
    case TYPE_TIMEUUID:
        return uuid_of(type->kind, ordinal, arena);
    case TYPE_VARINT:
        return signed_value(ordinal, WIDEST_NUMBER, arena);
    case TYPE_DECIMAL:
        return decimal_of(ordinal, arena);
    case TYPE_ASCII:
    case TYPE_TEXT:
        return text_of(type->kind, ordinal, arena);
    case TYPE_BLOB:
        return bytes_of(padded(ordinal, ordinal.size, arena), ordinal.size);
    case TYPE_INET:
        size = ordinal.size <= IPV4_SIZE ? IPV4_SIZE : IPV6_SIZE;
        return bytes_of(padded(ordinal, size, arena), size);
    case TYPE_COUNTER:
    case TYPE_DURATION:
    case TYPE_VECTOR:
        return CELL_NULL;
    default:
        return composite_of(type, ordinal, arena);
    }
}
