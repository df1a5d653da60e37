#include "archive/packer.h"

#include "archive/vault.h"
#include "runtime/fault.h"
#include "runtime/fiber.h"
#include "runtime/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

/* A frame is what must be read for one row. */
enum { FRAME_TEXT = 256 * KIB, COMPRESSION_LEVEL = 6 };

struct Packer {
    LineEncoder encoder;
    const Cell *tenant;
    Arena arena;
    Manifest manifest;
    int descriptor;
    uint64_t size;

    /* Of the frame being filled. */
    Buffer text;
    Bytes first;
    Buffer last;
    Buffer packed;
};

Packer *packer_new(const Schema *schema, const Cell *tenant)
{
    Packer *packer = memory_new(1, sizeof *packer);

    *packer = (Packer){{schema}, tenant, .descriptor = -1};
    return packer;
}

void packer_free(Packer *packer)
{
    if (packer->descriptor >= 0) {
        close(packer->descriptor);
    }
    line_encoder_destroy(&packer->encoder);
    arena_destroy(&packer->arena);
    buffer_destroy(&packer->text);
    buffer_destroy(&packer->last);
    buffer_destroy(&packer->packed);
    free(packer);
}

static Status end_frame(Packer *packer, Error *error)
{
    size_t capacity = ZSTD_compressBound(packer->text.size);
    uint8_t *room = buffer_reserve(&packer->packed, capacity);
    size_t size =
        ZSTD_compress(room, capacity, packer->text.data, packer->text.size, COMPRESSION_LEVEL);

    if (ZSTD_isError(size)) {
        return FAIL(error, "cannot compress: %s", ZSTD_getErrorName(size));
    }
    if (packer->descriptor < 0) {
        TRY(file_open_temporary(&packer->descriptor, error));
    }
    TRY_IN(file_write(packer->descriptor, bytes_of(room, size), error), error, "a temporary file");

    FrameEntry frame = {packer->first, arena_copy(&packer->arena, buffer_bytes(&packer->last)),
                        packer->size, size, XXH3_64bits(room, size)};

    ARENA_PUSH(&packer->arena, packer->manifest.frames, packer->manifest.count, frame);
    packer->size += size;
    packer->text.size = 0;
    fiber_share();
    return STATUS_OK;
}

Status packer_add(Packer *packer, const Row *rows, size_t count, Error *error)
{
    const Schema *schema = packer->encoder.schema;
    int64_t now = clock_wall_micros() / MICROS_PER_SECOND;

    for (size_t i = 0; i < count; i++) {
        packer->last.size = 0;
        if (!key_encode(schema, rows[i], schema->clustering_count, &packer->last)) {
            return FAIL(error, "a row's key is malformed");
        }
        if (packer->text.size == 0) {
            packer->first = arena_copy(&packer->arena, buffer_bytes(&packer->last));
        }
        line_encode(&packer->encoder, packer->tenant, rows[i], now, &packer->text);
        if (packer->text.size >= FRAME_TEXT) {
            TRY(end_frame(packer, error));
        }
    }
    return STATUS_OK;
}

static Status store_both(const char *stem, Bytes object, Bytes manifest, Arena *arena, Error *error)
{
    FAULT_POINT("archive.before_object", error);
    TRY(vault_put(arena_printf(arena, "%s" OBJECT_SUFFIX, stem), object, error));
    FAULT_POINT("archive.before_manifest", error);
    return vault_put(arena_printf(arena, "%s" MANIFEST_SUFFIX, stem), manifest, error);
}

Status packer_store(Packer *packer, const char *stem, json_t *description, Arena *arena,
                    Bytes *digest, Error *error)
{
    Status status = packer->text.size > 0 ? end_frame(packer, error) : STATUS_OK;
    void *object = status == STATUS_OK
                       ? mmap(NULL, packer->size, PROT_READ, MAP_PRIVATE, packer->descriptor, 0)
                       : MAP_FAILED;

    if (object == MAP_FAILED) {
        json_decref(description);
        return status != STATUS_OK
                   ? status
                   : FAIL(error, "cannot read a temporary file: %s", strerror(errno));
    }

    Bytes manifest = manifest_render(description, packer->manifest, bytes_of(object, packer->size),
                                     &packer->arena);

    *digest = manifest_digest(manifest, arena);
    status = store_both(stem, bytes_of(object, packer->size), manifest, arena, error);
    munmap(object, packer->size);
    return status;
}
