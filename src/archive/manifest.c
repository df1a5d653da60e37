#include "archive/manifest.h"

#include <inttypes.h>
#include <openssl/sha.h>

enum { ARCHIVE_FORMAT = 1 };

Bytes manifest_digest(Bytes content, Arena *arena)
{
    return bytes_of(SHA256(content.data, content.size, arena_allocate(arena, SHA256_DIGEST_LENGTH)),
                    SHA256_DIGEST_LENGTH);
}

static const char *in_hex(Bytes bytes, Arena *arena)
{
    Buffer hex = {0};

    buffer_add_hex(&hex, bytes);
    return buffer_finish_string(&hex, arena);
}

Bytes manifest_render(json_t *description, Manifest manifest, Bytes object, Arena *arena)
{
    json_t *frames = memory_check(json_array());

    for (size_t i = 0; i < manifest.count; i++) {
        const FrameEntry *frame = &manifest.frames[i];

        json_array_append_new(
            frames,
            memory_check(json_pack("[I, s, s, s]", (json_int_t)frame->size,
                                   arena_printf(arena, "%016" PRIx64, frame->hash),
                                   in_hex(frame->first, arena), in_hex(frame->last, arena))));
    }
    json_object_set_new(description, "archive", json_integer(ARCHIVE_FORMAT));
    json_object_set_new(description, "bytes", json_integer((json_int_t)object.size));
    json_object_set_new(description, "sha256",
                        json_string(in_hex(manifest_digest(object, arena), arena)));
    json_object_set_new(description, "frames", frames);

    char *text = memory_check(json_dumps(description, 0));
    Bytes rendered = bytes_of_string(arena_printf(arena, "%s\n", text));

    free(text);
    json_decref(description);
    return rendered;
}

static bool read_key(const char *hex, Arena *arena, Bytes *key)
{
    Buffer bytes = {0};
    bool is_hex = buffer_add_from_hex(&bytes, bytes_of_string(hex));

    *key = buffer_finish(&bytes, arena);
    return is_hex;
}

Status manifest_parse(Bytes text, Arena *arena, Manifest *manifest, Error *error)
{
    json_auto_t *object = json_loadb((const char *)text.data, text.size, 0, NULL);
    json_t *frames = json_object_get(object, "frames");
    uint64_t offset = 0;

    if (json_integer_value(json_object_get(object, "archive")) > ARCHIVE_FORMAT) {
        return FAIL(error, "it has a format that is newer than %d: use a newer pail",
                    ARCHIVE_FORMAT);
    }
    *manifest = (Manifest){ARENA_ARRAY(arena, FrameEntry, json_array_size(frames)),
                           json_array_size(frames)};
    for (size_t i = 0; i < manifest->count; i++) {
        FrameEntry *frame = &manifest->frames[i];
        const char *hash;
        const char *first;
        const char *last;
        json_int_t size;

        if (json_unpack(json_array_get(frames, i), "[I, s, s, s]", &size, &hash, &first, &last) !=
                0 ||
            size < 1 || !read_key(first, arena, &frame->first) ||
            !read_key(last, arena, &frame->last)) {
            return FAIL(error, "it is malformed");
        }
        frame->offset = offset;
        frame->size = (size_t)size;
        frame->hash = strtoull(hash, NULL, 16);
        offset += frame->size;
    }
    return manifest->count > 0 ? STATUS_OK : FAIL(error, "it lists no frames");
}
