#include "cql/query.h"

enum { FLAG_VALUES = 0x01, FLAG_PAGE_SIZE = 0x04, FLAG_PAGING_STATE = 0x08 };

enum { BATCH_UNLOGGED = 1, BATCH_ENTRY_PREPARED = 1 };

Status consistency_parse(const char *name, Consistency *consistency, Error *error)
{
    static const char *const names[] = {
        [CONSISTENCY_ONE] = "ONE",
        [CONSISTENCY_TWO] = "TWO",
        [CONSISTENCY_THREE] = "THREE",
        [CONSISTENCY_QUORUM] = "QUORUM",
        [CONSISTENCY_ALL] = "ALL",
        [CONSISTENCY_LOCAL_QUORUM] = "LOCAL_QUORUM",
        [CONSISTENCY_EACH_QUORUM] = "EACH_QUORUM",
        [CONSISTENCY_LOCAL_ONE] = "LOCAL_ONE",
    };

    for (size_t level = 0; level < COUNT_OF(names); level++) {
        if (names[level] != NULL && strcasecmp(name, names[level]) == 0) {
            *consistency = (Consistency)level;
            return STATUS_OK;
        }
    }
    return MISUSE(error, "give ONE, TWO, THREE, QUORUM, ALL, LOCAL_ONE, LOCAL_QUORUM or "
                         "EACH_QUORUM");
}

static void add_values(const Cell *values, size_t count, Buffer *body)
{
    buffer_add_integer(body, 2, count);
    for (size_t i = 0; i < count; i++) {
        cell_write(body, values[i]);
    }
}

static void encode_batch(const Query *query, Bytes prepared_id, Buffer *body)
{
    buffer_add_byte(body, BATCH_UNLOGGED);
    buffer_add_integer(body, 2, query->batch_size);
    for (size_t i = 0; i < query->batch_size; i++) {
        buffer_add_byte(body, BATCH_ENTRY_PREPARED);
        frame_add_string(body, prepared_id);
        add_values(query->values + i * query->value_count, query->value_count, body);
    }
    buffer_add_integer(body, 2, query->consistency);
    buffer_add_byte(body, 0);
}

static void encode_parameters(const Query *query, Buffer *body)
{
    uint8_t flags = FLAG_VALUES;

    flags |= query->page_size > 0 ? FLAG_PAGE_SIZE : 0;
    flags |= cell_has_value(query->paging_state) ? FLAG_PAGING_STATE : 0;
    buffer_add_integer(body, 2, query->consistency);
    buffer_add_byte(body, flags);
    add_values(query->values, query->value_count, body);
    if ((flags & FLAG_PAGE_SIZE) != 0) {
        buffer_add_integer(body, 4, query->page_size);
    }
    if ((flags & FLAG_PAGING_STATE) != 0) {
        cell_write(body, query->paging_state);
    }
}

Opcode query_encode(const Query *query, Bytes prepared_id, Buffer *body)
{
    if (query->batch_size > 0) {
        encode_batch(query, prepared_id, body);
        return OPCODE_BATCH;
    }
    if (query->prepare) {
        frame_add_string(body, prepared_id);
    } else {
        cell_write(body, query->text);
    }
    encode_parameters(query, body);
    return query->prepare ? OPCODE_EXECUTE : OPCODE_QUERY;
}
