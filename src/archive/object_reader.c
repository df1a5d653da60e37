#include "archive/object_reader.h"

#include "archive/manifest.h"
#include "archive/object_store.h"

#include <xxhash.h>
#include <zstd.h>

enum { MOST_OPEN_OBJECTS = 12, LARGEST_FRAME_TEXT = 256 * MIB };

#define THE_MANIFEST SIZE_MAX

/* A manifest, or the rows of a frame. */
struct OpenObject {
    Arena arena;
    const char *stem;
    size_t frame;
    Manifest manifest;
    ArchivedRow *rows;
    size_t row_count;
    size_t users;
    OpenObject *next; /* the last used first */
};

struct ObjectReader {
    const Schema *schema;
    OpenObject *first;
};

ObjectReader *object_reader_new(const Schema *schema)
{
    ObjectReader *object_reader = memory_new(1, sizeof *object_reader);

    object_reader->schema = schema;
    return object_reader;
}

static void open_object_free(OpenObject *open_object)
{
    arena_destroy(&open_object->arena);
    free(open_object);
}

static void trim(ObjectReader *object_reader, size_t most)
{
    size_t kept = 0;

    for (OpenObject **link = &object_reader->first; *link != NULL;) {
        OpenObject *open_object = *link;

        if (open_object->users > 0 || kept++ < most) {
            link = &open_object->next;
        } else {
            *link = open_object->next;
            open_object_free(open_object);
        }
    }
}

void object_reader_free(ObjectReader *object_reader)
{
    trim(object_reader, 0);
    free(object_reader);
}

static OpenObject *remove_from_cache(ObjectReader *object_reader, const char *stem, size_t frame)
{
    for (OpenObject **link = &object_reader->first; *link != NULL; link = &(*link)->next) {
        OpenObject *open_object = *link;

        if (open_object->frame == frame && strcmp(open_object->stem, stem) == 0) {
            *link = open_object->next;
            return open_object;
        }
    }
    return NULL;
}

static Status load_manifest(const Object *object, OpenObject *open_object, Buffer *text,
                            Error *error)
{
    const char *url = arena_printf(&open_object->arena, "%s" MANIFEST_SUFFIX, object->stem);

    TRY(object_store_get(url, 0, 0, text, error));
    if (!bytes_equal(manifest_digest(buffer_bytes(text), &open_object->arena), object->digest)) {
        return FAIL(error, "%s is damaged: its checksum is not the one on record", url);
    }
    TRY_IN(manifest_parse(buffer_bytes(text), &open_object->arena, &open_object->manifest, error),
           error, "%s", url);
    return STATUS_OK;
}

static Status decode_frame(Decoder *decoder, Bytes packed, OpenObject *open_object, Error *error)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    uint8_t *text = size > LARGEST_FRAME_TEXT ? NULL : arena_allocate(&open_object->arena, size);

    if (text == NULL || ZSTD_decompress(text, size, packed.data, packed.size) != size) {
        return FAIL(error, "a frame cannot be unpacked");
    }
    for (Bytes rest = bytes_of(text, size); rest.size > 0;) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        Bytes line = bytes_of(rest.data, end != NULL ? (size_t)(end + 1 - rest.data) : rest.size);
        ArchivedRow row;

        TRY(decoder_read(decoder, line, &row, error));
        ARENA_PUSH(&open_object->arena, open_object->rows, open_object->row_count, row);
        rest = bytes_after(rest, line.size);
    }
    return STATUS_OK;
}

static Status load_frame(const ObjectReader *object_reader, const Object *object,
                         const FrameEntry *frame, OpenObject *open_object, Buffer *packed,
                         Error *error)
{
    const char *url = arena_printf(&open_object->arena, "%s" OBJECT_SUFFIX, object->stem);
    Decoder decoder = {object_reader->schema, &open_object->arena, object->dropped,
                       object->dropped_count};

    TRY(object_store_get(url, frame->offset, frame->size, packed, error));
    if (XXH3_64bits(packed->data, packed->size) != frame->hash) {
        return FAIL(error, "%s is damaged: a frame's checksum is not its manifest's", url);
    }

    Status status = decode_frame(&decoder, buffer_bytes(packed), open_object, error);

    decoder_destroy(&decoder);
    TRY_IN(status, error, "%s", url);
    return STATUS_OK;
}

/* `manifest` is NULL when that is what is wanted. */
static Status take_open_object(ObjectReader *object_reader, const Object *object,
                               const Manifest *manifest, size_t frame, OpenObject **taken,
                               Error *error)
{
    OpenObject *open_object = remove_from_cache(object_reader, object->stem, frame);

    if (open_object == NULL) {
        Buffer fetched = {0};

        open_object = memory_new(1, sizeof *open_object);
        open_object->stem = arena_string(&open_object->arena, bytes_of_string(object->stem));
        open_object->frame = frame;

        Status status = manifest == NULL
                            ? load_manifest(object, open_object, &fetched, error)
                            : load_frame(object_reader, object, &manifest->frames[frame],
                                         open_object, &fetched, error);

        buffer_destroy(&fetched);
        if (status != STATUS_OK) {
            open_object_free(open_object);
            return status;
        }
    }
    open_object->users++;
    open_object->next = object_reader->first;
    object_reader->first = open_object;
    trim(object_reader, MOST_OPEN_OBJECTS);
    *taken = open_object;
    return STATUS_OK;
}

/* How many frames end before the bound, or start before it. */
static size_t frames_before(const Manifest *manifest, Bytes bound, bool by_their_ends)
{
    size_t low = 0;

    for (size_t high = manifest->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const FrameEntry *frame = &manifest->frames[middle];

        if (bytes_compare(by_their_ends ? frame->last : frame->first, bound) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t rows_before(const Schema *schema, const OpenObject *open_object, Bytes bound)
{
    Buffer key = {0};
    size_t low = 0;

    for (size_t high = open_object->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        key.size = 0;
        key_encode(schema, open_object->rows[middle].cells, schema->clustering_count, &key);
        if (bytes_compare(buffer_bytes(&key), bound) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    buffer_destroy(&key);
    return low;
}

Status object_reader_read(ObjectReader *object_reader, const Object *object, KeyRange range,
                          bool reverse, FrameRows *frame_rows, Error *error)
{
    OpenObject *index;

    *frame_rows = (FrameRows){0};
    TRY(take_open_object(object_reader, object, NULL, THE_MANIFEST, &index, error));

    size_t first = frames_before(&index->manifest, range.start.order, true);
    size_t end = frames_before(&index->manifest, range.end.order, false);
    bool has_any = first < end && !key_range_is_empty(range);
    Status status =
        has_any ? take_open_object(object_reader, object, &index->manifest,
                                   reverse ? end - 1 : first, &frame_rows->open_object, error)
                : STATUS_OK;

    index->users--;
    if (frame_rows->open_object != NULL) {
        size_t skipped =
            rows_before(object_reader->schema, frame_rows->open_object, range.start.order);

        frame_rows->rows = frame_rows->open_object->rows + skipped;
        frame_rows->count =
            rows_before(object_reader->schema, frame_rows->open_object, range.end.order) - skipped;
        frame_rows->more = first + 1 < end;
    }
    return status;
}

void frame_rows_release(FrameRows *frame_rows)
{
    if (frame_rows->open_object != NULL) {
        frame_rows->open_object->users--;
    }
    *frame_rows = (FrameRows){0};
}
