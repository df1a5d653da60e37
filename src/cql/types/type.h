/* CQL's data types: their names, sizes and members, and which of them can be keys. */
#ifndef PAIL_CQL_TYPES_TYPE_H
#define PAIL_CQL_TYPES_TYPE_H

#include "runtime/buffer.h"

typedef enum TypeKind {
    TYPE_ASCII,
    TYPE_BIGINT,
    TYPE_BLOB,
    TYPE_BOOLEAN,
    TYPE_COUNTER,
    TYPE_DATE,
    TYPE_DECIMAL,
    TYPE_DOUBLE,
    TYPE_DURATION,
    TYPE_FLOAT,
    TYPE_INET,
    TYPE_INT,
    TYPE_SMALLINT,
    TYPE_TEXT,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_TIMEUUID,
    TYPE_TINYINT,
    TYPE_UUID,
    TYPE_VARINT,
    /* The rest have members. */
    TYPE_LIST,
    TYPE_MAP,
    TYPE_SET,
    TYPE_TUPLE,
    TYPE_VECTOR,
    TYPE_USER,
} TypeKind;

enum { TYPE_MAX_DEPTH = 16, UUID_SIZE = 16 };

/* A `date` counts days from here, which is 1970-01-01. */
#define DATE_EPOCH (INT64_C(1) << 31)

typedef struct Type Type;

typedef struct TypeMember {
    const Type *type;
    const char *name; /* of a user type's field */
} TypeMember;

struct Type {
    TypeKind kind;
    bool frozen; /* as it was declared */
    bool holds_duration;
    int depth;
    const char *name; /* of a user type */
    TypeMember *members;
    size_t member_count;
    size_t dimension; /* of a vector */
};

/* A type without members. */
const Type *type_native(TypeKind kind);

/* False if the word names no built-in kind. */
bool type_kind_named(Bytes word, TypeKind *kind);
const char *type_kind_name(TypeKind kind);

/* The size of every non-empty value, or 0 if it varies. */
size_t type_fixed_size(const Type *type);

/* The size of a vector's elements, or 0 if each has its length in front. */
size_t type_vector_element_size(const Type *vector);

static inline bool type_has_members(const Type *type)
{
    return type->kind >= TYPE_LIST;
}

static inline bool type_is_text(const Type *type)
{
    return type->kind == TYPE_TEXT || type->kind == TYPE_ASCII;
}

bool type_is_integer(const Type *type);
bool type_is_number(const Type *type);

/* True if the database keeps each element as a cell of its own. */
bool type_is_multicell(const Type *type);
bool type_can_be_key(const Type *type);

/* False unless this is a user type that has the field. */
bool type_find_field(const Type *type, Bytes name, size_t *index);

/* Appends the type as CQL. */
void type_render(const Type *type, Buffer *out);

#endif
