/* A statement with its values, and the frames that ask for it. */
#ifndef PAIL_CQL_QUERY_H
#define PAIL_CQL_QUERY_H

#include "cql/frame.h"

typedef enum Consistency {
    CONSISTENCY_ONE = 0x01,
    CONSISTENCY_TWO = 0x02,
    CONSISTENCY_THREE = 0x03,
    CONSISTENCY_QUORUM = 0x04,
    CONSISTENCY_ALL = 0x05,
    CONSISTENCY_LOCAL_QUORUM = 0x06,
    CONSISTENCY_EACH_QUORUM = 0x07,
    CONSISTENCY_LOCAL_ONE = 0x0a,
} Consistency;

Status consistency_parse(const char *name, Consistency *consistency, Error *error);

typedef struct Query {
    Bytes text;
    bool prepare;
    const Cell *values;
    size_t value_count;
    /* If not 0: an unlogged batch that runs the prepared statement this many times, each with the
     * next `value_count` values. */
    size_t batch_size;
    Consistency consistency;
    size_t page_size; /* 0 for no paging */
    Cell paging_state;
    int64_t token; /* decides which node is asked first */
} Query;

/* Appends the request's body. `prepared_id` is used if the query is to be prepared. */
Opcode query_encode(const Query *query, Bytes prepared_id, Buffer *body);

#endif
