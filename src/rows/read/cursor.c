/* The format, in hex: a version, the remaining limit, the key's cells, and the seal. */
#include "rows/read/cursor.h"

#include "layout/packing.h"

#include <xxhash.h>

enum { CURSOR_FORMAT = 1, CHECKSUM_SIZE = 4 };

/* Catches a cursor that was cut short or mistyped, or that belongs to another table. */
static uint32_t checksum(const Schema *schema, Bytes content)
{
    uint64_t seed = XXH3_64bits(schema->name, strlen(schema->name));

    return (uint32_t)XXH3_64bits_withSeed(content.data, content.size, seed);
}

void cursor_seal(const Schema *schema, Size scanned, Buffer *content)
{
    if (scanned.rows > 0) {
        size_pack(content, scanned);
    }
    buffer_add_integer(content, CHECKSUM_SIZE, checksum(schema, buffer_bytes(content)));
}

bool cursor_unseal(const Schema *schema, Bytes content, Reader *reader, Size *scanned)
{
    *scanned = reader->rest.size > CHECKSUM_SIZE ? size_unpack(reader) : (Size){0};

    Bytes covered = bytes_of(content.data, content.size - reader->rest.size);

    return reader_integer(reader, CHECKSUM_SIZE) == checksum(schema, covered) &&
           reader_done(reader);
}

const char *cursor_encode(const Schema *schema, Cursor cursor, Arena *arena)
{
    Buffer content = {0};
    Buffer text = {0};

    buffer_add_byte(&content, CURSOR_FORMAT);
    buffer_add_varying(&content, cursor.remaining == NO_LIMIT ? 0 : cursor.remaining);
    cells_pack(&content, cursor.after, schema->clustering_count);
    cursor_seal(schema, cursor.scanned, &content);
    buffer_add_hex(&text, buffer_bytes(&content));
    buffer_destroy(&content);
    return buffer_finish_string(&text, arena);
}

Status cursor_decode(const Schema *schema, Bytes text, Arena *arena, Cursor *cursor, Error *error)
{
    ScopedBuffer scratch = {0};
    bool is_hex = buffer_add_from_hex(&scratch, text);
    Bytes content = buffer_finish(&scratch, arena);
    Reader reader = reader_of(content);
    uint64_t format = reader_integer(&reader, 1);
    uint64_t remaining = reader_varying(&reader);

    cursor->remaining = remaining == 0 ? NO_LIMIT : remaining;
    cursor->after = cells_unpack(&reader, arena, schema->clustering_count);

    bool well_formed = key_encode(schema, cursor->after, schema->clustering_count, &scratch);
    bool is_whole = cursor_unseal(schema, content, &reader, &cursor->scanned);

    if (!is_hex || format != CURSOR_FORMAT || !well_formed || !is_whole) {
        return MISUSE(error, "this is not a cursor that this pail gave for this table");
    }
    return STATUS_OK;
}
