/* Steps through the members of a collection, tuple, vector or user type's value. */
#ifndef PAIL_CQL_TYPES_MEMBERS_H
#define PAIL_CQL_TYPES_MEMBERS_H

#include "cql/types/cell.h"
#include "cql/types/type.h"

typedef struct Members {
    const Type *container;
    Reader reader;
    size_t count; /* a map has two members an entry */
    size_t taken;
    /* The current member. */
    const Type *type;
    const char *name;
    Cell cell;
} Members;

Members members_of(const Type *type, Cell value);

/* Moves to the next member. A tuple's missing last fields come as null. */
bool members_next(Members *members);

/* After the last member: whether the value was well formed. */
bool members_were_whole(const Members *members);

/* Cassandra's variable-length integer, which vectors and durations use. */
uint64_t vint_read(Reader *reader);
void vint_write(Buffer *buffer, uint64_t value);

#endif
