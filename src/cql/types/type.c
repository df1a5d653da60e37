#include "cql/types/type.h"

typedef struct KindFacts {
    const char *name;
    size_t fixed_size;
    Type type;
} KindFacts;

#define KIND(kind_, name_, size_)                                                                  \
    [kind_] = {name_, size_, {.kind = (kind_), .holds_duration = (kind_) == TYPE_DURATION}}

static const KindFacts kinds[] = {
    KIND(TYPE_ASCII, "ascii", 0),
    KIND(TYPE_BIGINT, "bigint", 8),
    KIND(TYPE_BLOB, "blob", 0),
    KIND(TYPE_BOOLEAN, "boolean", 1),
    KIND(TYPE_COUNTER, "counter", 8),
    KIND(TYPE_DATE, "date", 4),
    KIND(TYPE_DECIMAL, "decimal", 0),
    KIND(TYPE_DOUBLE, "double", 8),
    KIND(TYPE_DURATION, "duration", 0),
    KIND(TYPE_FLOAT, "float", 4),
    KIND(TYPE_INET, "inet", 0),
    KIND(TYPE_INT, "int", 4),
    KIND(TYPE_SMALLINT, "smallint", 2),
    KIND(TYPE_TEXT, "text", 0),
    KIND(TYPE_TIME, "time", 8),
    KIND(TYPE_TIMESTAMP, "timestamp", 8),
    KIND(TYPE_TIMEUUID, "timeuuid", UUID_SIZE),
    KIND(TYPE_TINYINT, "tinyint", 1),
    KIND(TYPE_UUID, "uuid", UUID_SIZE),
    KIND(TYPE_VARINT, "varint", 0),
    KIND(TYPE_LIST, "list", 0),
    KIND(TYPE_MAP, "map", 0),
    KIND(TYPE_SET, "set", 0),
    KIND(TYPE_TUPLE, "tuple", 0),
    KIND(TYPE_VECTOR, "vector", 0),
    KIND(TYPE_USER, "user type", 0),
};

const Type *type_native(TypeKind kind)
{
    return &kinds[kind].type;
}

bool type_kind_named(Bytes word, TypeKind *kind)
{
    if (bytes_are_word(word, "varchar")) {
        word = bytes_of_string("text");
    }
    for (*kind = 0; *kind < TYPE_USER; (*kind)++) {
        if (bytes_are_word(word, kinds[*kind].name)) {
            return true;
        }
    }
    return false;
}

const char *type_kind_name(TypeKind kind)
{
    return kinds[kind].name;
}

size_t type_fixed_size(const Type *type)
{
    return kinds[type->kind].fixed_size;
}

size_t type_vector_element_size(const Type *vector)
{
    const Type *element = vector->members[0].type;

    switch (element->kind) {
    case TYPE_TINYINT:
    case TYPE_SMALLINT:
    case TYPE_DATE:
    case TYPE_TIME:
        return 0; /* Cassandra counts these as varying, though they are not */
    case TYPE_VECTOR:
        return type_vector_element_size(element) * element->dimension;
    default:
        return type_fixed_size(element);
    }
}

bool type_is_integer(const Type *type)
{
    TypeKind kind = type->kind;

    return kind == TYPE_TINYINT || kind == TYPE_SMALLINT || kind == TYPE_INT ||
           kind == TYPE_BIGINT || kind == TYPE_VARINT;
}

bool type_is_number(const Type *type)
{
    TypeKind kind = type->kind;

    return type_is_integer(type) || kind == TYPE_FLOAT || kind == TYPE_DOUBLE ||
           kind == TYPE_DECIMAL;
}

bool type_is_multicell(const Type *type)
{
    bool always_frozen = type->kind == TYPE_TUPLE || type->kind == TYPE_VECTOR;

    return type_has_members(type) && !type->frozen && !always_frozen;
}

bool type_can_be_key(const Type *type)
{
    return !type_is_multicell(type) && !type->holds_duration && type->kind != TYPE_COUNTER;
}

static void render_members(const Type *type, Buffer *out)
{
    buffer_add_byte(out, '<');
    for (size_t i = 0; i < type->member_count; i++) {
        buffer_add_string(out, i > 0 ? ", " : "");
        type_render(type->members[i].type, out);
    }
    if (type->kind == TYPE_VECTOR) {
        buffer_printf(out, ", %zu", type->dimension);
    }
    buffer_add_byte(out, '>');
}

void type_render(const Type *type, Buffer *out)
{
    buffer_add_string(out, type->frozen ? "frozen<" : "");
    if (type->kind == TYPE_USER) {
        buffer_add_quoted(out, bytes_of_string(type->name), '"');
    } else {
        buffer_add_string(out, type_kind_name(type->kind));
        if (type_has_members(type)) {
            render_members(type, out);
        }
    }
    buffer_add_string(out, type->frozen ? ">" : "");
}

bool type_find_field(const Type *type, Bytes name, size_t *index)
{
    for (*index = 0; type->kind == TYPE_USER && *index < type->member_count; ++*index) {
        if (bytes_equal(bytes_of_string(type->members[*index].name), name)) {
            return true;
        }
    }
    return false;
}
