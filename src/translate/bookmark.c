#include "translate/bookmark.h"

#include "table/row_limits.h"

enum { BOOKMARK_FORMAT = 1 };

Cell bookmark_encode(const Schema *schema, const Bookmark *bookmark, Arena *arena)
{
    Buffer state = {0};

    buffer_add_byte(&state, BOOKMARK_FORMAT);
    buffer_add_varying(&state, bookmark->taken);
    buffer_add_varying(&state, bookmark->taken_of_tenant);
    cells_pack(&state, bookmark->tenant, schema->partition_count);
    cells_pack(&state, bookmark->key, schema->clustering_count);
    cursor_seal(schema, bookmark->scanned, &state);
    return buffer_finish(&state, arena);
}

bool bookmark_decode(const Schema *schema, Cell state, Arena *arena, Bookmark *bookmark)
{
    Reader reader = reader_of(state);
    uint64_t format = reader_integer(&reader, 1);
    Buffer key = {0};
    Error unused;

    bookmark->taken = reader_varying(&reader);
    bookmark->taken_of_tenant = reader_varying(&reader);
    bookmark->tenant = cells_unpack(&reader, arena, schema->partition_count);
    bookmark->key = cells_unpack(&reader, arena, schema->clustering_count);

    bool is_sound = cursor_unseal(schema, state, &reader, &bookmark->scanned) &&
                    format == BOOKMARK_FORMAT &&
                    limits_check_tenant(schema, bookmark->tenant, &unused) == STATUS_OK &&
                    cells_size(bookmark->key, schema->clustering_count) <= UINT16_MAX &&
                    key_encode(schema, bookmark->key, schema->clustering_count, &key);

    buffer_destroy(&key);
    return is_sound;
}
