#include "table/control.h"

#include "runtime/fiber.h"
#include "runtime/random.h"
#include "runtime/utf8.h"

enum { CONTROL_FORMAT = 1, MOST_ATTEMPTS = 100, LONGEST_CONFLICT_PAUSE = 20 };

static const char *const home_names[HOME_COUNT] = {
    [HOME_BUCKETS] = "buckets",
    [HOME_ORIGIN] = "origin",
    [HOME_PLAIN] = "plain",
    [HOME_ARCHIVE] = "archive",
};

Status control_decode(const ControlRecord *record, json_t **object, Error *error)
{
    *object = json_loadb((const char *)record->value.data, record->value.size, 0, NULL);

    json_int_t format = json_integer_value(json_object_get(*object, "format"));
    if (format == CONTROL_FORMAT) {
        return STATUS_OK;
    }
    json_decref(*object);
    *object = NULL;
    if (format > CONTROL_FORMAT) {
        return FAIL(error,
                    "the database holds control records of format %lld, and this pail reads "
                    "up to %d: use a newer pail",
                    format, CONTROL_FORMAT);
    }
    return CONTROL_DAMAGED(error, "pail's state");
}

Bytes control_render(json_t *object, Arena *arena)
{
    json_object_set_new(memory_check(object), "format", json_integer(CONTROL_FORMAT));

    char *text = memory_check(json_dumps(object, JSON_COMPACT));
    Bytes value = arena_copy(arena, bytes_of_string(text));

    free(text);
    json_decref(object);
    return value;
}

Status control_read(Store *store, const char *scope, Bytes key, json_t **object, int64_t *version,
                    Error *error)
{
    Arena arena = {.is_small = true};
    ControlRecord record = {0};
    Status status = store->operations->control_get(store, scope, key, &arena, &record, error);

    *object = NULL;
    *version = record.version;
    if (status == STATUS_OK && record.version != 0) {
        status = control_decode(&record, object, error);
    }
    arena_destroy(&arena);
    return status;
}

Status control_write(Store *store, const char *scope, Bytes key, json_t *object, int64_t *version,
                     Error *error)
{
    Arena arena = {0};
    ControlRecord record = {.key = key};

    if (object != NULL) {
        record = control_record_new(key, control_render(object, &arena));
    }

    Status status = store->operations->control_swap(store, scope, *version, &record, error);
    if (status == STATUS_OK) {
        *version = record.version;
    }
    arena_destroy(&arena);
    return status;
}

Status control_remove(Store *store, const char *scope, Bytes key, Error *error)
{
    Arena arena = {.is_small = true};
    ControlRecord record = {0};
    Status status = store->operations->control_get(store, scope, key, &arena, &record, error);

    arena_destroy(&arena);
    TRY(status);
    return record.version == 0 ? STATUS_OK
                               : control_write(store, scope, key, NULL, &record.version, error);
}

Status control_has_any(Store *store, const char *scope, bool *has_any, Error *error)
{
    Arena arena = {.is_small = true};
    ControlPage page = {0};
    Status status = store->operations->control_scan(store, scope, CELL_NULL, &arena, &page, error);

    arena_destroy(&arena);
    *has_any = page.count > 0;
    return status;
}

typedef struct Clearing {
    Store *store;
    const char *scope;
} Clearing;

static Status remove_record(void *context, const ControlRecord *record, Error *error)
{
    const Clearing *clearing = context;
    int64_t version = record->version;

    return control_write(clearing->store, clearing->scope, record->key, NULL, &version, error);
}

Status control_clear(Store *store, const char *scope, Error *error)
{
    return store_control_each(store, scope, remove_record, &(Clearing){store, scope}, error);
}

Status control_insist(Status (*attempt)(void *argument, Error *error), void *argument, Error *error)
{
    Status status = attempt(argument, error);

    for (int count = 1; status == STATUS_CONFLICT && count < MOST_ATTEMPTS; count++) {
        fiber_sleep(random_positive() % LONGEST_CONFLICT_PAUSE);
        status = attempt(argument, error);
    }
    return status;
}

void field_set_integer(json_t *object, const char *name, int64_t value)
{
    if (value != 0) {
        json_object_set_new(object, name, memory_check(json_integer(value)));
    }
}

void field_set_flag(json_t *object, const char *name, bool value)
{
    if (value) {
        json_object_set_new(object, name, json_true());
    }
}

/* A message may have been cut short inside a character. */
void field_set_string(json_t *object, const char *name, const char *value)
{
    Buffer text = {0};

    if (value != NULL) {
        utf8_add_printable(&text, bytes_of_string(value));
        json_object_set_new(
            object, name,
            memory_check(json_stringn((const char *)buffer_bytes(&text).data, text.size)));
    }
    buffer_destroy(&text);
}

void field_set_bytes(json_t *object, const char *name, Bytes value)
{
    Buffer hex = {0};

    if (value.size > 0) {
        buffer_add_hex(&hex, value);
        json_object_set_new(object, name,
                            memory_check(json_stringn((const char *)hex.data, hex.size)));
    }
    buffer_destroy(&hex);
}

void field_set_layout(json_t *object, const char *name, Layout value)
{
    if (value.count == 0) {
        return;
    }

    json_t *items = memory_check(json_array());
    for (size_t j = 0; j < value.count; j++) {
        const Segment *segment = &value.segments[j];
        json_t *item = json_pack("[I, I, s, i, I, b, s]", (json_int_t)segment->span.from,
                                 (json_int_t)segment->span.to, width_name(segment->cut.width).text,
                                 segment->cut.shards, (json_int_t)segment->generation,
                                 segment->pinned, home_names[segment->home]);

        json_array_append_new(items, memory_check(item));
    }
    json_object_set_new(object, name, items);
}

int64_t field_integer(const Fields *fields, const char *name)
{
    return json_integer_value(json_object_get(fields->object, name));
}

bool field_flag(const Fields *fields, const char *name)
{
    return json_is_true(json_object_get(fields->object, name));
}

const char *field_string(const Fields *fields, const char *name)
{
    const char *value = json_string_value(json_object_get(fields->object, name));

    return value == NULL ? NULL : arena_string(fields->arena, bytes_of_string(value));
}

Bytes field_bytes(Fields *fields, const char *name)
{
    const char *hex = json_string_value(json_object_get(fields->object, name));
    Buffer bytes = {0};

    fields->damaged |= hex != NULL && !buffer_add_from_hex(&bytes, bytes_of_string(hex));
    return buffer_finish(&bytes, fields->arena);
}

static size_t choose(Fields *fields, const char *value, const char *const *names, size_t count)
{
    for (size_t i = 0; value != NULL && i < count; i++) {
        if (strcmp(value, names[i]) == 0) {
            return i;
        }
    }
    fields->damaged = true;
    return 0;
}

size_t field_choice(Fields *fields, const char *name, const char *const *names, size_t count)
{
    return choose(fields, json_string_value(json_object_get(fields->object, name)), names, count);
}

static bool read_segment(Fields *fields, json_t *item, Instant earliest, Segment *segment)
{
    json_int_t from;
    json_int_t to;
    json_int_t generation;
    const char *width;
    const char *home;
    int pinned;
    Error unused;

    if (json_unpack(item, "[I, I, s, i, I, b, s]", &from, &to, &width, &segment->cut.shards,
                    &generation, &pinned, &home) != 0 ||
        width_parse(width, &segment->cut.width, &unused) != STATUS_OK) {
        return false;
    }
    segment->span = (Span){from, to};
    segment->generation = generation;
    segment->pinned = pinned;
    segment->home = (Home)choose(fields, home, home_names, HOME_COUNT);
    return from >= earliest && from < to && segment->cut.shards >= 1 &&
           segment->cut.shards <= MAX_SHARDS;
}

Layout field_layout(Fields *fields, const char *name)
{
    json_t *items = json_object_get(fields->object, name);
    Segment *segments = ARENA_ARRAY(fields->arena, Segment, json_array_size(items));

    fields->damaged |= items != NULL && !json_is_array(items);
    for (size_t i = 0; i < json_array_size(items); i++) {
        Instant earliest = i == 0 ? INSTANT_FIRST : segments[i - 1].span.to;

        fields->damaged |= !read_segment(fields, json_array_get(items, i), earliest, &segments[i]);
    }
    return (Layout){segments, json_array_size(items)};
}
