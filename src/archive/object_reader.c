#include "archive/object_reader.h"

#include "archive/manifest.h"
#include "archive/object_store.h"

#include <xxhash.h>
#include <zstd.h>

enum { MOST_CACHE_ENTRIES = 12, LARGEST_FRAME_TEXT = 256 * MIB };

#define MANIFEST_ENTRY SIZE_MAX

/* A manifest, or the rows of a frame. */
struct CacheEntry {
    Arena arena;
    const char *stem;
    size_t frame;
    Manifest manifest;
    ArchivedRow *rows;
    size_t row_count;
    size_t users;
    CacheEntry *next; /* the most recently used comes first */
};

struct ObjectReader {
    const Schema *schema;
    CacheEntry *first;
};

ObjectReader *object_reader_new(const Schema *schema)
{
    ObjectReader *reader = memory_new(1, sizeof *reader);

    reader->schema = schema;
    return reader;
}

static void entry_free(CacheEntry *entry)
{
    arena_destroy(&entry->arena);
    free(entry);
}

static void trim(ObjectReader *reader, size_t most)
{
    size_t kept = 0;

    for (CacheEntry **link = &reader->first; *link != NULL;) {
        CacheEntry *entry = *link;

        if (entry->users > 0 || kept++ < most) {
            link = &entry->next;
        } else {
            *link = entry->next;
            entry_free(entry);
        }
    }
}

void object_reader_free(ObjectReader *reader)
{
    trim(reader, 0);
    free(reader);
}

static CacheEntry *remove_from_cache(ObjectReader *reader, const char *stem, size_t frame)
{
    for (CacheEntry **link = &reader->first; *link != NULL; link = &(*link)->next) {
        CacheEntry *entry = *link;

        if (entry->frame == frame && strcmp(entry->stem, stem) == 0) {
            *link = entry->next;
            return entry;
        }
    }
    return NULL;
}

static Status load_manifest(const Object *object, CacheEntry *entry, Error *error)
{
    ScopedBuffer text = {0};
    const char *url = arena_printf(&entry->arena, "%s" MANIFEST_SUFFIX, object->stem);

    TRY(object_store_get(url, 0, 0, &text, error));
    if (!bytes_equal(manifest_digest(buffer_bytes(&text), &entry->arena), object->digest)) {
        return FAIL(error, "%s is damaged: its checksum is not the one on record", url);
    }
    TRY_IN(manifest_parse(buffer_bytes(&text), &entry->arena, &entry->manifest, error), error, "%s",
           url);
    return STATUS_OK;
}

static Status decode_frame(RowDecoder *decoder, Bytes packed, CacheEntry *entry, Error *error)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    uint8_t *text = size > LARGEST_FRAME_TEXT ? NULL : arena_allocate(&entry->arena, size);

    if (text == NULL || ZSTD_decompress(text, size, packed.data, packed.size) != size) {
        return FAIL(error, "a frame cannot be unpacked");
    }
    for (Bytes rest = bytes_of(text, size); rest.size > 0;) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        Bytes line = bytes_of(rest.data, end != NULL ? (size_t)(end + 1 - rest.data) : rest.size);
        ArchivedRow row;

        TRY(row_decoder_read(decoder, line, &row, error));
        ARENA_PUSH(&entry->arena, entry->rows, entry->row_count, row);
        rest = bytes_after(rest, line.size);
    }
    return STATUS_OK;
}

static Status load_frame(const ObjectReader *reader, const Object *object, const FrameEntry *frame,
                         CacheEntry *entry, Error *error)
{
    ScopedBuffer packed = {0};
    const char *url = arena_printf(&entry->arena, "%s" OBJECT_SUFFIX, object->stem);
    RowDecoder decoder = {reader->schema, &entry->arena, object->dropped, object->dropped_count};

    TRY(object_store_get(url, frame->offset, frame->size, &packed, error));
    if (XXH3_64bits(packed.data, packed.size) != frame->hash) {
        return FAIL(error, "%s is damaged: a frame's checksum is not its manifest's", url);
    }

    Status status = decode_frame(&decoder, buffer_bytes(&packed), entry, error);

    row_decoder_destroy(&decoder);
    TRY_IN(status, error, "%s", url);
    return STATUS_OK;
}

/* Finds or loads a frame, or the manifest itself if `manifest` is NULL. Adds one to its users. */
static Status take_entry(ObjectReader *reader, const Object *object, const Manifest *manifest,
                         size_t frame, CacheEntry **taken, Error *error)
{
    CacheEntry *entry = remove_from_cache(reader, object->stem, frame);

    if (entry == NULL) {
        entry = memory_new(1, sizeof *entry);
        entry->stem = arena_string(&entry->arena, bytes_of_string(object->stem));
        entry->frame = frame;

        Status status = manifest == NULL
                            ? load_manifest(object, entry, error)
                            : load_frame(reader, object, &manifest->frames[frame], entry, error);

        if (status != STATUS_OK) {
            entry_free(entry);
            return status;
        }
    }
    entry->users++;
    entry->next = reader->first;
    reader->first = entry;
    trim(reader, MOST_CACHE_ENTRIES);
    *taken = entry;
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

static size_t rows_before(const Schema *schema, const CacheEntry *entry, Bytes bound)
{
    ScopedBuffer key = {0};
    size_t low = 0;

    for (size_t high = entry->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        key.size = 0;
        key_encode(schema, entry->rows[middle].cells, schema->clustering_count, &key);
        if (bytes_compare(buffer_bytes(&key), bound) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Status object_reader_read(ObjectReader *reader, const Object *object, KeyRange range, bool reverse,
                          FrameRows *frame_rows, Error *error)
{
    CacheEntry *index;

    *frame_rows = (FrameRows){0};
    TRY(take_entry(reader, object, NULL, MANIFEST_ENTRY, &index, error));

    size_t first = frames_before(&index->manifest, range.start.order, true);
    size_t end = frames_before(&index->manifest, range.end.order, false);
    bool has_any = first < end && !key_range_is_empty(range);
    Status status = has_any ? take_entry(reader, object, &index->manifest,
                                         reverse ? end - 1 : first, &frame_rows->entry, error)
                            : STATUS_OK;

    index->users--;
    if (frame_rows->entry != NULL) {
        size_t skipped = rows_before(reader->schema, frame_rows->entry, range.start.order);

        frame_rows->rows = frame_rows->entry->rows + skipped;
        frame_rows->count =
            rows_before(reader->schema, frame_rows->entry, range.end.order) - skipped;
        frame_rows->more = first + 1 < end;
    }
    return status;
}

void frame_rows_release(FrameRows *frame_rows)
{
    if (frame_rows->entry != NULL) {
        frame_rows->entry->users--;
    }
    *frame_rows = (FrameRows){0};
}
