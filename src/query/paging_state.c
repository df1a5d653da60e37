#include "query/paging_state.h"

#include "table/row_limits.h"

enum { PAGING_STATE_FORMAT = 1 };

Cell paging_state_encode(const Schema *schema, const PagingState *paging_state, Arena *arena)
{
    Buffer state = {0};

    buffer_add_byte(&state, PAGING_STATE_FORMAT);
    buffer_add_varying(&state, paging_state->taken);
    buffer_add_varying(&state, paging_state->taken_of_tenant);
    cells_pack(&state, paging_state->tenant, schema->partition_count);
    cells_pack(&state, paging_state->key, schema->clustering_count);
    cursor_seal(schema, paging_state->scanned, &state);
    return buffer_finish(&state, arena);
}

bool paging_state_decode(const Schema *schema, Cell state, Arena *arena, PagingState *paging_state)
{
    Reader reader = reader_of(state);
    uint64_t format = reader_integer(&reader, 1);
    ScopedBuffer key = {0};
    Error unused;

    paging_state->taken = reader_varying(&reader);
    paging_state->taken_of_tenant = reader_varying(&reader);
    paging_state->tenant = cells_unpack(&reader, arena, schema->partition_count);
    paging_state->key = cells_unpack(&reader, arena, schema->clustering_count);

    return cursor_unseal(schema, state, &reader, &paging_state->scanned) &&
           format == PAGING_STATE_FORMAT &&
           limits_check_tenant(schema, paging_state->tenant, &unused) == STATUS_OK &&
           cells_size(paging_state->key, schema->clustering_count) <= UINT16_MAX &&
           key_encode(schema, paging_state->key, schema->clustering_count, &key);
}
