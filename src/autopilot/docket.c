#include "autopilot/docket.h"

#include "layout/packing.h"
#include "runtime/clock.h"

#include <math.h>

enum { PERCENT = 100 };

const char *const standing_names[STANDING_COUNT] = {
    [STANDING_NONE] = "none",       [STANDING_ADVISED] = "advised", [STANDING_HELD] = "held",
    [STANDING_WAITING] = "waiting", [STANDING_QUEUED] = "queued",   [STANDING_STARTED] = "started",
    [STANDING_DONE] = "done",       [STANDING_FAILED] = "failed",
};

const char *const measure_names[MEASURE_COUNT] = {
    [MEASURE_NONE] = "look",   [MEASURE_CLOSE] = "close",     [MEASURE_NARROW] = "narrow",
    [MEASURE_SPLIT] = "split", [MEASURE_MIGRATE] = "migrate", [MEASURE_WIDEN] = "widen",
    [MEASURE_SLOTS] = "slots",
};

static Topic docket_topic(const char *table_id)
{
    return (Topic){table_id, "docket"};
}

static Topic journal_topic(const char *table_id)
{
    return (Topic){table_id, "journal"};
}

Bytes subject_key(const Subject *subject, Arena *arena)
{
    Buffer key = {0};

    buffer_add_byte(&key, (uint8_t)subject->matter);
    if (subject->matter == MATTER_BUCKET) {
        note_key_add(&key, subject->bucket.span.from);
        note_key_add(&key, subject->bucket.generation);
    }
    buffer_add(&key, subject->key);
    return buffer_finish(&key, arena);
}

static void pack_figures(const Case *packed, Buffer *out)
{
    const Decision *decision = &packed->decision;

    buffer_add_varying(out, packed->subject.matter);
    if (packed->subject.matter == MATTER_BUCKET) {
        bucket_pack(out, &packed->subject.bucket);
    }
    span_pack(out, decision->span);
    cut_pack(out, decision->cut.shards > 0 ? decision->cut : (Cut){WIDTH_YEAR, 1});
    size_pack(out, decision->size);
    size_pack(out, decision->per_day);
}

static bool unpack_figures(Bytes packed, Case *unpacked)
{
    Reader reader = reader_of(packed);
    Decision *decision = &unpacked->decision;

    unpacked->subject.matter = (Matter)count_unpack(&reader, 0, MATTER_COUNT - 1);
    if (unpacked->subject.matter == MATTER_BUCKET) {
        unpacked->subject.bucket = bucket_unpack(&reader);
    }
    decision->span = span_unpack(&reader);
    decision->cut = cut_unpack(&reader);
    decision->size = size_unpack(&reader);
    decision->per_day = size_unpack(&reader);
    return reader_done(&reader);
}

static json_t *to_json(const Case *written)
{
    json_t *object = memory_check(json_object());
    Buffer figures = {0};

    pack_figures(written, &figures);
    field_set_bytes(object, "key", written->subject.key);
    field_set_string(object, "tenant", written->tenant);
    field_set_string(object, "measure", measure_names[written->decision.measure]);
    field_set_bytes(object, "figures", buffer_bytes(&figures));
    field_set_integer(object, "slots", written->decision.slot_count);
    field_set_integer(object, "percent", llround(written->decision.fullness * PERCENT));
    field_set_string(object, "obstacle", written->decision.obstacle);
    field_set_string(object, "standing", standing_names[written->standing]);
    field_set_integer(object, "move", written->move);
    field_set_integer(object, "failures", written->failures);
    field_set_integer(object, "at", written->at);
    field_set_integer(object, "due", written->due);
    buffer_destroy(&figures);
    return object;
}

static Status from_fields(Fields *fields, Case *found, Error *error)
{
    *found = (Case){
        .subject.key = field_bytes(fields, "key"),
        .tenant = field_string(fields, "tenant"),
        .decision.measure = (Measure)field_choice(fields, "measure", measure_names, MEASURE_COUNT),
        .decision.slot_count = (uint32_t)field_integer(fields, "slots"),
        .decision.fullness = (double)field_integer(fields, "percent") / PERCENT,
        .decision.obstacle = field_string(fields, "obstacle"),
        .standing = (Standing)field_choice(fields, "standing", standing_names, STANDING_COUNT),
        .move = field_integer(fields, "move"),
        .failures = (int)field_integer(fields, "failures"),
        .at = field_integer(fields, "at"),
        .due = field_integer(fields, "due"),
    };
    if (!unpack_figures(field_bytes(fields, "figures"), found) || fields->damaged ||
        found->tenant == NULL) {
        return CONTROL_DAMAGED(error, "a decision");
    }
    return STATUS_OK;
}

Status docket_read(Store *store, const char *table_id, const Subject *subject, Arena *arena,
                   Case *found, Error *error)
{
    Fields fields = {.arena = arena};

    TRY(note_get(store, docket_topic(table_id), subject_key(subject, arena), &fields, error));
    *found = (Case){*subject};

    Status status = fields.object == NULL ? STATUS_OK : from_fields(&fields, found, error);

    json_decref(fields.object);
    return status;
}

Status docket_write(Store *store, const char *table_id, const Case *written, Error *error)
{
    Arena arena = {.is_small = true};
    Status status = note_put(store, docket_topic(table_id), subject_key(&written->subject, &arena),
                             written->standing == STANDING_NONE ? NULL : to_json(written), error);

    arena_destroy(&arena);
    return status;
}

typedef struct Collection {
    Arena *arena;
    Cases *cases;
} Collection;

static Status collect(void *context, Bytes key, Fields *fields, Error *error)
{
    const Collection *collection = context;
    Case found;

    (void)key;
    fields->arena = collection->arena;
    TRY(from_fields(fields, &found, error));
    ARENA_PUSH(collection->arena, collection->cases->items, collection->cases->count, found);
    return STATUS_OK;
}

Status docket_list(Store *store, const char *table_id, Bytes from, size_t limit, Arena *arena,
                   Cases *cases, Error *error)
{
    *cases = (Cases){0};
    return notes_each(store, (NoteRange){docket_topic(table_id), from, .limit = limit}, collect,
                      &(Collection){arena, cases}, error);
}

Status journal_add(Store *store, const char *table_id, const Case *decided, Error *error)
{
    Arena arena = {.is_small = true};
    Status status = note_put(store, journal_topic(table_id),
                             note_key_at(clock_write_time(), &arena), to_json(decided), error);

    arena_destroy(&arena);
    return status;
}

Status journal_list(Store *store, const char *table_id, size_t limit, Arena *arena, Cases *cases,
                    Error *error)
{
    *cases = (Cases){0};
    return notes_each(store, (NoteRange){journal_topic(table_id), .reverse = true, .limit = limit},
                      collect, &(Collection){arena, cases}, error);
}

Status journal_forget(Store *store, const char *table_id, Instant before, Error *error)
{
    Buffer key = {0};

    note_key_add(&key, before * MICROS_PER_MILLI);

    Status status =
        notes_erase(store, (NoteRange){journal_topic(table_id), .to = buffer_bytes(&key)}, error);

    buffer_destroy(&key);
    return status;
}
