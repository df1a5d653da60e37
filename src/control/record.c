#include "control/record.h"

#include "runtime/fiber.h"
#include "runtime/random.h"

enum { MOST_ATTEMPTS = 100, LONGEST_CONFLICT_PAUSE = 20 };

void control_set_format(json_t *object, int64_t format)
{
    json_object_set_new(memory_check(object), "format", json_integer(format));
}

Status control_decode(const ControlRecord *record, json_t **object, Error *error)
{
    *object = json_loadb((const char *)record->value.data, record->value.size, 0, NULL);

    json_int_t format = json_integer_value(json_object_get(*object, "format"));
    if (format >= FIRST_FORMAT && format <= NEWEST_FORMAT) {
        return STATUS_OK;
    }
    json_decref(*object);
    *object = NULL;
    if (format > NEWEST_FORMAT) {
        return FAIL(error,
                    "the database holds control records of format %lld, and this pail reads "
                    "up to %d: use a newer pail",
                    format, NEWEST_FORMAT);
    }
    return CONTROL_DAMAGED(error, "pail's state");
}

Bytes control_render(json_t *object, Arena *arena)
{
    if (json_object_get(object, "format") == NULL) {
        control_set_format(object, FIRST_FORMAT);
    }

    char *text = memory_check(json_dumps(object, JSON_COMPACT));
    Bytes value = arena_copy(arena, bytes_of_string(text));

    free(text);
    json_decref(object);
    return value;
}

Status control_read(Store *store, const char *scope, Bytes key, json_t **object, int64_t *version,
                    Error *error)
{
    ScopedArena arena = {.is_small = true};
    ControlRecord record = {0};
    Status status = store_control_get(store, scope, key, &arena, &record, error);

    *object = NULL;
    *version = record.version;
    if (status == STATUS_OK && record.version != 0) {
        status = control_decode(&record, object, error);
    }
    return status;
}

Status control_write(Store *store, const char *scope, Bytes key, json_t *object, int64_t *version,
                     Error *error)
{
    ScopedArena arena = {0};
    ControlRecord record = {.key = key};

    if (object != NULL) {
        record = control_record_new(key, control_render(object, &arena));
    }

    TRY(store_control_swap(store, scope, *version, &record, error));
    *version = record.version;
    return STATUS_OK;
}

Status control_remove(Store *store, const char *scope, Bytes key, Error *error)
{
    ScopedArena arena = {.is_small = true};
    ControlRecord record = {0};

    TRY(store_control_get(store, scope, key, &arena, &record, error));
    return record.version == 0 ? STATUS_OK
                               : control_write(store, scope, key, NULL, &record.version, error);
}

Status control_has_any(Store *store, const char *scope, bool *has_any, Error *error)
{
    ScopedArena arena = {.is_small = true};
    ControlPage page = {0};
    Status status = store_control_scan(store, scope, CELL_NULL, &arena, &page, error);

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

bool control_pause_to_retry(Status status, int attempt_count)
{
    if (status != STATUS_CONFLICT || attempt_count == MOST_ATTEMPTS) {
        return false;
    }
    fiber_sleep(random_positive() % LONGEST_CONFLICT_PAUSE);
    return true;
}

Status control_list(Store *store, const char *scope, Arena *arena, ControlRecords *records,
                    Error *error)
{
    ControlPage page;

    *records = (ControlRecords){0};
    do {
        Cell after = records->count > 0 ? records->items[records->count - 1].key : CELL_NULL;

        TRY(store_control_scan(store, scope, after, arena, &page, error));
        for (size_t i = 0; i < page.count; i++) {
            ARENA_PUSH(arena, records->items, records->count, page.records[i]);
        }
    } while (page.count > 0);
    return STATUS_OK;
}
