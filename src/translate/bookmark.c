#include "translate/bookmark.h"

#include "table/row_limits.h"

#include <xxhash.h>

enum { BOOKMARK_FORMAT = 1, CHECKSUM_SIZE = 4 };

static uint32_t checksum(const Schema *schema, Bytes content)
{
    uint64_t seed = XXH3_64bits(schema->name, strlen(schema->name));

    return (uint32_t)XXH3_64bits_withSeed(content.data, content.size, seed);
}

Cell bookmark_encode(const Schema *schema, const Bookmark *bookmark, Arena *arena)
{
    Buffer state = {0};

    buffer_add_byte(&state, BOOKMARK_FORMAT);
    buffer_add_varying(&state, bookmark->taken);
    buffer_add_varying(&state, bookmark->taken_of_tenant);
    cells_pack(&state, bookmark->tenant, schema->partition_count);
    cells_pack(&state, bookmark->key, schema->clustering_count);
    buffer_add_integer(&state, CHECKSUM_SIZE, checksum(schema, buffer_bytes(&state)));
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

    Bytes covered = bytes_of(state.data, state.size - reader.rest.size);
    bool is_sound = reader_integer(&reader, CHECKSUM_SIZE) == checksum(schema, covered) &&
                    reader_done(&reader) && format == BOOKMARK_FORMAT &&
                    limits_check_tenant(schema, bookmark->tenant, &unused) == STATUS_OK &&
                    cells_size(bookmark->key, schema->clustering_count) <= UINT16_MAX &&
                    key_encode(schema, bookmark->key, schema->clustering_count, &key);

    buffer_destroy(&key);
    return is_sound;
}
