#include "cql/protocol/compression.h"

#include <lz4.h>
#include <snappy-c.h>

/* An LZ4 body starts with its full size. */
enum { SIZE_FIELD = 4 };

void compression_pack(Compression compression, Bytes body, Buffer *out)
{
    const char *source = (const char *)body.data;

    if (compression == COMPRESSION_LZ4) {
        int room = LZ4_compressBound((int)body.size);

        buffer_add_integer(out, SIZE_FIELD, body.size);
        char *packed = (char *)buffer_reserve(out, (size_t)room);

        out->size += (size_t)LZ4_compress_default(source, packed, (int)body.size, room);
    } else {
        size_t size = snappy_max_compressed_length(body.size);

        snappy_compress(source, body.size, (char *)buffer_reserve(out, size), &size);
        out->size += size;
    }
}

bool compression_unpack(Compression compression, Bytes packed, size_t largest, Arena *arena,
                        Bytes *body)
{
    const char *source = (const char *)packed.data;
    size_t size = SIZE_MAX;

    if (compression == COMPRESSION_LZ4 && packed.size >= SIZE_FIELD) {
        size = big_endian_load(packed.data, SIZE_FIELD);
    } else if (compression == COMPRESSION_SNAPPY) {
        snappy_uncompressed_length(source, packed.size, &size);
    }
    if (size > largest) {
        return false;
    }

    char *room = arena_allocate(arena, size);
    *body = bytes_of(room, size);
    if (compression == COMPRESSION_SNAPPY) {
        return snappy_uncompress(source, packed.size, room, &size) == SNAPPY_OK;
    }
    return size == 0 ||
           LZ4_decompress_safe(source + SIZE_FIELD, room, (int)(packed.size - SIZE_FIELD),
                               (int)size) == (int)size;
}
