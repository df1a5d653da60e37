#include "archive/library.h"

#include "archive/manifest.h"
#include "archive/vault.h"

#include <xxhash.h>
#include <zstd.h>

enum { MOST_VOLUMES = 12, LARGEST_FRAME_TEXT = 256 * MIB };

#define THE_MANIFEST SIZE_MAX

/* A manifest, or the rows of a frame. */
struct Volume {
    Arena arena;
    const char *stem;
    size_t frame;
    Manifest manifest;
    ColdRow *rows;
    size_t row_count;
    size_t users;
    Volume *next; /* the last used first */
};

struct Library {
    const Schema *schema;
    Volume *first;
};

Library *library_new(const Schema *schema)
{
    Library *library = memory_new(1, sizeof *library);

    library->schema = schema;
    return library;
}

static void volume_free(Volume *volume)
{
    arena_destroy(&volume->arena);
    free(volume);
}

static void trim(Library *library, size_t most)
{
    size_t kept = 0;

    for (Volume **link = &library->first; *link != NULL;) {
        Volume *volume = *link;

        if (volume->users > 0 || kept++ < most) {
            link = &volume->next;
        } else {
            *link = volume->next;
            volume_free(volume);
        }
    }
}

void library_free(Library *library)
{
    trim(library, 0);
    free(library);
}

static Volume *take_off_shelf(Library *library, const char *stem, size_t frame)
{
    for (Volume **link = &library->first; *link != NULL; link = &(*link)->next) {
        Volume *volume = *link;

        if (volume->frame == frame && strcmp(volume->stem, stem) == 0) {
            *link = volume->next;
            return volume;
        }
    }
    return NULL;
}

static Status load_manifest(const Object *object, Volume *volume, Buffer *text, Error *error)
{
    const char *url = arena_printf(&volume->arena, "%s" MANIFEST_SUFFIX, object->stem);

    TRY(vault_get(url, 0, 0, text, error));
    if (!bytes_equal(manifest_digest(buffer_bytes(text), &volume->arena), object->digest)) {
        return FAIL(error, "%s is damaged: its checksum is not the one on record", url);
    }
    TRY_IN(manifest_parse(buffer_bytes(text), &volume->arena, &volume->manifest, error), error,
           "%s", url);
    return STATUS_OK;
}

static Status decode_frame(Decoder *decoder, Bytes packed, Volume *volume, Error *error)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    uint8_t *text = size > LARGEST_FRAME_TEXT ? NULL : arena_allocate(&volume->arena, size);

    if (text == NULL || ZSTD_decompress(text, size, packed.data, packed.size) != size) {
        return FAIL(error, "a frame cannot be unpacked");
    }
    for (Bytes rest = bytes_of(text, size); rest.size > 0;) {
        const uint8_t *end = memchr(rest.data, '\n', rest.size);
        Bytes line = bytes_of(rest.data, end != NULL ? (size_t)(end + 1 - rest.data) : rest.size);
        ColdRow row;

        TRY(decoder_read(decoder, line, &row, error));
        ARENA_PUSH(&volume->arena, volume->rows, volume->row_count, row);
        rest = bytes_after(rest, line.size);
    }
    return STATUS_OK;
}

static Status load_frame(const Library *library, const Object *object, const FrameEntry *frame,
                         Volume *volume, Buffer *packed, Error *error)
{
    const char *url = arena_printf(&volume->arena, "%s" OBJECT_SUFFIX, object->stem);
    Decoder decoder = {library->schema, &volume->arena, object->dropped, object->dropped_count};

    TRY(vault_get(url, frame->offset, frame->size, packed, error));
    if (XXH3_64bits(packed->data, packed->size) != frame->hash) {
        return FAIL(error, "%s is damaged: a frame's checksum is not its manifest's", url);
    }

    Status status = decode_frame(&decoder, buffer_bytes(packed), volume, error);

    decoder_destroy(&decoder);
    TRY_IN(status, error, "%s", url);
    return STATUS_OK;
}

/* `manifest` is NULL when that is what is wanted. */
static Status take_volume(Library *library, const Object *object, const Manifest *manifest,
                          size_t frame, Volume **taken, Error *error)
{
    Volume *volume = take_off_shelf(library, object->stem, frame);

    if (volume == NULL) {
        Buffer fetched = {0};

        volume = memory_new(1, sizeof *volume);
        volume->stem = arena_string(&volume->arena, bytes_of_string(object->stem));
        volume->frame = frame;

        Status status = manifest == NULL ? load_manifest(object, volume, &fetched, error)
                                         : load_frame(library, object, &manifest->frames[frame],
                                                      volume, &fetched, error);

        buffer_destroy(&fetched);
        if (status != STATUS_OK) {
            volume_free(volume);
            return status;
        }
    }
    volume->users++;
    volume->next = library->first;
    library->first = volume;
    trim(library, MOST_VOLUMES);
    *taken = volume;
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

static size_t rows_before(const Schema *schema, const Volume *volume, Bytes bound)
{
    Buffer key = {0};
    size_t low = 0;

    for (size_t high = volume->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;

        key.size = 0;
        key_encode(schema, volume->rows[middle].cells, schema->clustering_count, &key);
        if (bytes_compare(buffer_bytes(&key), bound) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    buffer_destroy(&key);
    return low;
}

Status library_borrow(Library *library, const Object *object, KeyRange range, bool reverse,
                      Loan *loan, Error *error)
{
    Volume *index;

    *loan = (Loan){0};
    TRY(take_volume(library, object, NULL, THE_MANIFEST, &index, error));

    size_t first = frames_before(&index->manifest, range.start.order, true);
    size_t end = frames_before(&index->manifest, range.end.order, false);
    bool has_any = first < end && !key_range_is_empty(range);
    Status status = has_any ? take_volume(library, object, &index->manifest,
                                          reverse ? end - 1 : first, &loan->volume, error)
                            : STATUS_OK;

    index->users--;
    if (loan->volume != NULL) {
        size_t skipped = rows_before(library->schema, loan->volume, range.start.order);

        loan->rows = loan->volume->rows + skipped;
        loan->count = rows_before(library->schema, loan->volume, range.end.order) - skipped;
        loan->more = first + 1 < end;
    }
    return status;
}

void library_return(Loan *loan)
{
    if (loan->volume != NULL) {
        loan->volume->users--;
    }
    *loan = (Loan){0};
}
