#include "table/control.h"

#include "runtime/fiber.h"
#include "runtime/random.h"

enum { CONTROL_FORMAT = 1, PUBLISH_ATTEMPTS = 100, LONGEST_CONFLICT_PAUSE = 20 };

static const char state_scope[] = "state";
static const char state_key[] = "version";

Status control_decode(const ControlRecord *record, json_t **object, Error *error)
{
    *object = json_loadb((const char *)record->value.data, record->value.size, 0, NULL);

    json_int_t format = json_integer_value(json_object_get(*object, "format"));
    if (format == CONTROL_FORMAT) {
        return STATUS_OK;
    }
    json_decref(*object);
    if (format > CONTROL_FORMAT) {
        return FAIL(error,
                    "the database holds control records of format %lld, and this pail reads "
                    "up to %d: use a newer pail",
                    format, CONTROL_FORMAT);
    }
    return CONTROL_DAMAGED(error, "pail's state");
}

ControlRecord control_encode(Bytes key, json_t *object, Arena *arena)
{
    json_object_set_new(memory_check(object), "format", json_integer(CONTROL_FORMAT));

    char *text = memory_check(json_dumps(object, JSON_COMPACT));
    Bytes value = arena_copy(arena, bytes_of_string(text));

    free(text);
    json_decref(object);
    return control_record_new(key, value);
}

static Status read_state(Store *store, Arena *arena, ControlRecord *record, int64_t *version,
                         Error *error)
{
    json_t *object;

    *version = 0;
    TRY(store->operations->control_get(store, state_scope, bytes_of_string(state_key), arena,
                                       record, error));
    if (record->version != 0) {
        TRY(control_decode(record, &object, error));
        *version = json_integer_value(json_object_get(object, "version"));
        json_decref(object);
    }
    return STATUS_OK;
}

Status control_read_version(Store *store, int64_t *version, Error *error)
{
    Arena arena = {0};
    ControlRecord record;
    Status status = read_state(store, &arena, &record, version, error);

    arena_destroy(&arena);
    return status;
}

static Status try_publish(Store *store, Arena *arena, int64_t *version, Error *error)
{
    ControlRecord current;

    TRY(read_state(store, arena, &current, version, error));
    (*version)++;

    json_t *object = json_pack("{s:I}", "version", (json_int_t)*version);
    ControlRecord next = control_encode(bytes_of_string(state_key), object, arena);

    return store->operations->control_swap(store, state_scope, current.version, &next, error);
}

Status control_publish(Store *store, int64_t *version, Error *error)
{
    Arena arena = {0};
    Status status = try_publish(store, &arena, version, error);

    for (int attempt = 1; status == STATUS_CONFLICT && attempt < PUBLISH_ATTEMPTS; attempt++) {
        fiber_sleep(random_positive() % LONGEST_CONFLICT_PAUSE);
        status = try_publish(store, &arena, version, error);
    }
    arena_destroy(&arena);
    return status;
}
