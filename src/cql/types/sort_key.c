#include "cql/types/sort_key.h"

#include "cql/types/members.h"
#include "cql/types/number.h"
#include "cql/types/uuid.h"

#include <math.h>

/* Every value starts with one of these, and END closes a run of members. */
enum { MARK_END = 0, MARK_NULL = 1, MARK_EMPTY = 2, MARK_VALUE = 3 };

enum { SIGN_NEGATIVE = 1, SIGN_ZERO = 2, SIGN_POSITIVE = 3 };

#define SIGN_BIT(size) ((uint64_t)1 << ((size)*8 - 1))

static void invert_from(Buffer *out, size_t start)
{
    for (size_t i = start; i < out->size; i++) {
        out->data[i] ^= 0xff;
    }
}

/* A zero byte becomes 00 01, and 00 00 is the end. */
void sort_key_add_bytes(Bytes bytes, Buffer *out)
{
    const uint8_t *zero;

    while (bytes.size > 0 && (zero = memchr(bytes.data, 0, bytes.size)) != NULL) {
        size_t through_zero = (size_t)(zero - bytes.data) + 1;

        buffer_add(out, bytes_of(bytes.data, through_zero));
        buffer_add_byte(out, 1);
        bytes = bytes_after(bytes, through_zero);
    }
    buffer_add(out, bytes);
    buffer_add_integer(out, 2, 0);
}

void sort_key_read_bytes(Reader *reader, Buffer *out)
{
    for (;;) {
        uint8_t byte = (uint8_t)reader_integer(reader, 1);

        if (byte == 0 && reader_integer(reader, 1) == 0) {
            return;
        }
        buffer_add_byte(out, byte);
    }
}

/* The version, then the time or the remaining bits. A timeuuid's last bytes compare as signed. */
static void add_uuid(TypeKind kind, Cell value, Buffer *out)
{
    uint64_t first_half = big_endian_load(value.data, 8);
    uint64_t second_half = big_endian_load(value.data + 8, 8);
    uint64_t version = value.data[6] >> 4;
    uint64_t other_bits = (first_half >> 16) << 12 | (first_half & 0x0fff);
    bool by_time = version == 1 || kind == TYPE_TIMEUUID;

    buffer_add_integer(out, 8, version << 60 | (by_time ? uuid_ticks(value.data) : other_bits));
    buffer_add_integer(out, 8, second_half ^ (kind == TYPE_TIMEUUID ? 0x8080808080808080 : 0));
}

static void add_real(Cell value, Buffer *out)
{
    uint64_t bits = big_endian_load(value.data, value.size);
    uint64_t sign =
        value.size == sizeof(float) ? SIGN_BIT(sizeof(float)) : SIGN_BIT(sizeof(double));

    if (isnan(real_value(value))) {
        bits = UINT64_MAX;
    } else {
        bits = (bits & sign) != 0 ? ~bits : bits | sign;
    }
    buffer_add_integer(out, value.size, bits);
}

/* The length, negated for a negative number, then the bytes. */
static void add_varint(Cell value, Buffer *out)
{
    Bytes shortest = varint_shortest(value);
    uint64_t middle = SIGN_BIT(4);

    buffer_add_integer(out, 4,
                       shortest.data[0] >= 0x80 ? middle - shortest.size : middle + shortest.size);
    buffer_add(out, shortest);
}

/* The sign, then the power of ten and the significant digits, inverted for a negative number. */
static bool add_decimal(Cell value, Buffer *out)
{
    ScopedBuffer text = {0};

    if (value.size <= DECIMAL_SCALE_SIZE) {
        return false;
    }
    varint_format(bytes_after(value, DECIMAL_SCALE_SIZE), &text);

    bool negative = value.data[DECIMAL_SCALE_SIZE] >= 0x80;
    Bytes digits = bytes_after(buffer_bytes(&text), negative);
    int64_t power = (int64_t)digits.size - big_endian_load_signed(value.data, DECIMAL_SCALE_SIZE);

    while (digits.size > 0 && digits.data[digits.size - 1] == '0') {
        digits.size--;
    }
    if (digits.size == 0) {
        buffer_add_byte(out, SIGN_ZERO);
    } else {
        buffer_add_byte(out, negative ? SIGN_NEGATIVE : SIGN_POSITIVE);
        size_t start = out->size;

        buffer_add_integer(out, 8, (uint64_t)power ^ SIGN_BIT(8));
        buffer_add(out, digits);
        buffer_add_byte(out, MARK_END);
        invert_from(out, negative ? start : out->size);
    }
    return true;
}

/* Null members at the end are left out, as a tuple that lacks them is the same key. */
static bool add_members(const Type *type, Cell value, Buffer *out)
{
    Members members = members_of(type, value);
    size_t end = out->size;

    while (members_next(&members)) {
        if (!sort_key_add(members.type, members.cell, false, out)) {
            return false;
        }
        end = cell_has_value(members.cell) ? out->size : end;
    }
    out->size = end;
    buffer_add_byte(out, MARK_END);
    return members_were_whole(&members);
}

static bool add_value(const Type *type, Cell value, Buffer *out)
{
    size_t fixed_size = type_fixed_size(type);

    if (fixed_size != 0 && value.size != fixed_size) {
        return false;
    }
    switch (type->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_INT:
    case TYPE_BIGINT:
    case TYPE_COUNTER:
    case TYPE_TIMESTAMP:
        buffer_add_byte(out, value.data[0] ^ 0x80);
        buffer_add(out, bytes_after(value, 1));
        return true;
    case TYPE_DATE:
    case TYPE_TIME:
        buffer_add(out, value);
        return true;
    case TYPE_BOOLEAN:
        buffer_add_byte(out, value.data[0] != 0);
        return true;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        add_real(value, out);
        return true;
    case TYPE_UUID:
    case TYPE_TIMEUUID:
        add_uuid(type->kind, value, out);
        return true;
    case TYPE_VARINT:
        add_varint(value, out);
        return true;
    case TYPE_DECIMAL:
        return add_decimal(value, out);
    case TYPE_ASCII:
    case TYPE_TEXT:
    case TYPE_BLOB:
    case TYPE_INET:
    case TYPE_DURATION:
        sort_key_add_bytes(value, out);
        return true;
    default:
        return add_members(type, value, out);
    }
}

bool sort_key_add(const Type *type, Cell value, bool descending, Buffer *out)
{
    size_t start = out->size;
    bool well_formed = true;

    if (value.size == 0) {
        buffer_add_byte(out, cell_has_value(value) ? MARK_EMPTY : MARK_NULL);
    } else {
        buffer_add_byte(out, MARK_VALUE);
        well_formed = add_value(type, value, out);
    }
    if (descending) {
        invert_from(out, start);
    }
    return well_formed;
}
