#include "archive/object_writer.h"

#include "archive/object_store.h"
#include "runtime/fault.h"
#include "runtime/fiber.h"
#include "runtime/file.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

/* Reading one row means fetching and unpacking its whole frame, so frames are small. */
enum { FRAME_TEXT = 256 * KIB, COMPRESSION_LEVEL = 6 };

struct ObjectWriter {
    RowEncoder encoder;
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

ObjectWriter *object_writer_new(const Schema *schema, const Cell *tenant)
{
    ObjectWriter *writer = memory_new(1, sizeof *writer);

    *writer = (ObjectWriter){{schema}, tenant, .descriptor = -1};
    return writer;
}

void object_writer_free(ObjectWriter *writer)
{
    if (writer->descriptor >= 0) {
        close(writer->descriptor);
    }
    row_encoder_destroy(&writer->encoder);
    arena_destroy(&writer->arena);
    buffer_destroy(&writer->text);
    buffer_destroy(&writer->last);
    buffer_destroy(&writer->packed);
    free(writer);
}

static Status end_frame(ObjectWriter *writer, Error *error)
{
    size_t capacity = ZSTD_compressBound(writer->text.size);
    uint8_t *room = buffer_reserve(&writer->packed, capacity);
    size_t size =
        ZSTD_compress(room, capacity, writer->text.data, writer->text.size, COMPRESSION_LEVEL);

    if (ZSTD_isError(size)) {
        return FAIL(error, "cannot compress: %s", ZSTD_getErrorName(size));
    }
    if (writer->descriptor < 0) {
        TRY(file_open_temporary(&writer->descriptor, error));
    }
    TRY_IN(file_write(writer->descriptor, bytes_of(room, size), error), error, "a temporary file");

    FrameEntry frame = {writer->first, arena_copy(&writer->arena, buffer_bytes(&writer->last)),
                        writer->size, size, XXH3_64bits(room, size)};

    ARENA_PUSH(&writer->arena, writer->manifest.frames, writer->manifest.count, frame);
    writer->size += size;
    writer->text.size = 0;
    fiber_share();
    return STATUS_OK;
}

Status object_writer_add(ObjectWriter *writer, const Row *rows, size_t count, Error *error)
{
    const Schema *schema = writer->encoder.schema;
    int64_t now = clock_wall_micros() / MICROS_PER_SECOND;

    for (size_t i = 0; i < count; i++) {
        writer->last.size = 0;
        if (!key_encode(schema, rows[i], schema->clustering_count, &writer->last)) {
            return FAIL(error, "a row's key is malformed");
        }
        if (writer->text.size == 0) {
            writer->first = arena_copy(&writer->arena, buffer_bytes(&writer->last));
        }
        row_encoder_write(&writer->encoder, writer->tenant, rows[i], now, &writer->text);
        if (writer->text.size >= FRAME_TEXT) {
            TRY(end_frame(writer, error));
        }
    }
    return STATUS_OK;
}

static Status store_both(const char *stem, Bytes object, Bytes manifest, Arena *arena, Error *error)
{
    FAULT_POINT("archive.before_object", error);
    TRY(object_store_put(arena_printf(arena, "%s" OBJECT_SUFFIX, stem), object, error));
    FAULT_POINT("archive.before_manifest", error);
    return object_store_put(arena_printf(arena, "%s" MANIFEST_SUFFIX, stem), manifest, error);
}

Status object_writer_store(ObjectWriter *writer, const char *stem, json_t *description,
                           Arena *arena, Bytes *digest, Error *error)
{
    Status status = writer->text.size > 0 ? end_frame(writer, error) : STATUS_OK;
    void *object = status == STATUS_OK
                       ? mmap(NULL, writer->size, PROT_READ, MAP_PRIVATE, writer->descriptor, 0)
                       : MAP_FAILED;

    if (object == MAP_FAILED) {
        json_decref(description);
        return status != STATUS_OK
                   ? status
                   : FAIL(error, "cannot read a temporary file: %s", strerror(errno));
    }

    Bytes manifest = manifest_render(description, writer->manifest, bytes_of(object, writer->size),
                                     &writer->arena);

    *digest = manifest_digest(manifest, arena);
    status = store_both(stem, bytes_of(object, writer->size), manifest, arena, error);
    munmap(object, writer->size);
    return status;
}
