#include "cql/types/members.h"

Members members_of(const Type *type, Cell value)
{
    Members members = {.container = type, .reader = reader_of(value)};

    if (type->kind == TYPE_TUPLE || type->kind == TYPE_USER) {
        members.count = type->member_count;
    } else if (type->kind == TYPE_VECTOR) {
        members.count = type->dimension;
    } else {
        members.count = reader_integer(&members.reader, CELL_LENGTH_SIZE) * type->member_count;
    }
    return members;
}

static Cell read_member(Members *members)
{
    TypeKind kind = members->container->kind;
    Reader *reader = &members->reader;

    if (kind == TYPE_VECTOR) {
        size_t size = type_vector_element_size(members->container);

        return reader_take(reader, size > 0 ? size : vint_read(reader));
    }
    if ((kind == TYPE_TUPLE || kind == TYPE_USER) && reader_done(reader)) {
        return CELL_NULL;
    }
    return cell_read(reader);
}

bool members_next(Members *members)
{
    const Type *container = members->container;

    if (members->taken == members->count) {
        return false;
    }

    const TypeMember *member = &container->members[members->taken++ % container->member_count];
    members->type = member->type;
    members->name = member->name;
    members->cell = read_member(members);
    return !members->reader.failed;
}

bool members_were_whole(const Members *members)
{
    return reader_done(&members->reader);
}

/* The first byte starts with as many 1 bits as there are further bytes. */
uint64_t vint_read(Reader *reader)
{
    uint64_t first = reader_integer(reader, 1);
    size_t extra = 0;

    while (extra < 8 && (first & (0x80U >> extra)) != 0) {
        extra++;
    }

    uint64_t value = first & (0xffU >> extra);
    for (size_t i = 0; i < extra; i++) {
        value = value << 8 | reader_integer(reader, 1);
    }
    return value;
}

void vint_write(Buffer *buffer, uint64_t value)
{
    size_t extra = 0;

    while (extra < 8 && value >> (7 * (extra + 1)) != 0) {
        extra++;
    }

    uint64_t high_bits = extra < 8 ? value >> (8 * extra) : 0;
    buffer_add_byte(buffer, (uint8_t)((0xff00U >> extra) | high_bits));
    buffer_add_integer(buffer, extra, value);
}
