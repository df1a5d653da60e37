#include "autopilot/loop/pending_actions.h"

#include "layout/packing.h"

#include <math.h>

enum { PERCENT = 100 };

const char *const action_state_names[STATE_COUNT] = {
    [STATE_NONE] = "none",       [STATE_ADVISED] = "advised", [STATE_HELD] = "held",
    [STATE_WAITING] = "waiting", [STATE_QUEUED] = "queued",   [STATE_STARTED] = "started",
    [STATE_DONE] = "done",       [STATE_FAILED] = "failed",
};

const char *const action_kind_names[ACTION_KIND_COUNT] = {
    [ACTION_NONE] = "look",   [ACTION_CLOSE] = "close",     [ACTION_NARROW] = "narrow",
    [ACTION_SPLIT] = "split", [ACTION_MIGRATE] = "migrate", [ACTION_WIDEN] = "widen",
    [ACTION_SLOTS] = "slots",
};

static Topic pending_actions_topic(const char *table_id)
{
    return (Topic){table_id, "docket"};
}

Bytes subject_key(const Subject *subject, Arena *arena)
{
    Buffer key = {0};

    buffer_add_byte(&key, (uint8_t)subject->kind);
    if (subject->kind == SUBJECT_BUCKET) {
        note_key_add(&key, subject->bucket.span.from);
        note_key_add(&key, subject->bucket.generation);
    }
    buffer_add(&key, subject->key);
    return buffer_finish(&key, arena);
}

static void pack_figures(const PendingAction *packed, Buffer *out)
{
    const Decision *decision = &packed->decision;

    buffer_add_varying(out, packed->subject.kind);
    if (packed->subject.kind == SUBJECT_BUCKET) {
        bucket_pack(out, &packed->subject.bucket);
    }
    span_pack(out, decision->span);
    cut_pack(out, decision->cut.shards > 0 ? decision->cut : (Cut){WIDTH_YEAR, 1});
    size_pack(out, decision->size);
    size_pack(out, decision->per_day);
}

static bool unpack_figures(Bytes packed, PendingAction *unpacked)
{
    Reader reader = reader_of(packed);
    Decision *decision = &unpacked->decision;

    unpacked->subject.kind = (SubjectKind)count_unpack(&reader, 0, SUBJECT_COUNT - 1);
    if (unpacked->subject.kind == SUBJECT_BUCKET) {
        unpacked->subject.bucket = bucket_unpack(&reader);
    }
    decision->span = span_unpack(&reader);
    decision->cut = cut_unpack(&reader);
    decision->size = size_unpack(&reader);
    decision->per_day = size_unpack(&reader);
    return reader_done(&reader);
}

json_t *pending_action_to_json(const PendingAction *action)
{
    json_t *object = memory_check(json_object());
    ScopedBuffer figures = {0};

    pack_figures(action, &figures);
    field_set_bytes(object, "key", action->subject.key);
    field_set_string(object, "tenant", action->tenant);
    field_set_string(object, "measure", action_kind_names[action->decision.kind]);
    field_set_bytes(object, "figures", buffer_bytes(&figures));
    field_set_integer(object, "slots", action->decision.slot_count);
    field_set_integer(object, "percent", llround(action->decision.fullness * PERCENT));
    field_set_string(object, "obstacle", action->decision.obstacle);
    field_set_string(object, "standing", action_state_names[action->state]);
    field_set_integer(object, "move", action->move);
    field_set_integer(object, "failures", action->failures);
    field_set_integer(object, "at", action->at);
    field_set_integer(object, "due", action->due);
    return object;
}

static Status from_fields(Fields *fields, PendingAction *found, Error *error)
{
    *found = (PendingAction){
        .subject.key = field_bytes(fields, "key"),
        .tenant = field_string(fields, "tenant"),
        .decision.kind =
            (ActionKind)field_choice(fields, "measure", action_kind_names, ACTION_KIND_COUNT),
        .decision.slot_count = (uint32_t)field_integer(fields, "slots"),
        .decision.fullness = (double)field_integer(fields, "percent") / PERCENT,
        .decision.obstacle = field_string(fields, "obstacle"),
        .state = (ActionState)field_choice(fields, "standing", action_state_names, STATE_COUNT),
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

Status pending_actions_read(const Table *table, const Subject *subject, Arena *arena,
                            PendingAction *found, Error *error)
{
    Fields fields = {.arena = arena};

    TRY(note_get(table->store, pending_actions_topic(table->definition.id),
                 subject_key(subject, arena), &fields, error));
    *found = (PendingAction){*subject};

    Status status = fields.object == NULL ? STATUS_OK : from_fields(&fields, found, error);

    json_decref(fields.object);
    return status;
}

Status pending_actions_write(const Table *table, const PendingAction *action, Error *error)
{
    ScopedArena arena = {.is_small = true};

    return note_put(table->store, pending_actions_topic(table->definition.id),
                    subject_key(&action->subject, &arena),
                    action->state == STATE_NONE ? NULL : pending_action_to_json(action), error);
}

typedef struct Collection {
    Arena *arena;
    PendingActions *actions;
} Collection;

static Status collect(void *context, Bytes key, Fields *fields, Error *error)
{
    const Collection *collection = context;
    PendingAction found;

    (void)key;
    fields->arena = collection->arena;
    TRY(from_fields(fields, &found, error));
    ARENA_PUSH(collection->arena, collection->actions->items, collection->actions->count, found);
    return STATUS_OK;
}

Status pending_actions_collect(Store *store, NoteRange range, Arena *arena, PendingActions *actions,
                               Error *error)
{
    *actions = (PendingActions){0};
    return notes_each(store, range, collect, &(Collection){arena, actions}, error);
}

Status pending_actions_list(Store *store, const char *table_id, Bytes from, size_t limit,
                            Arena *arena, PendingActions *actions, Error *error)
{
    NoteRange range = {pending_actions_topic(table_id), from, .limit = limit};

    return pending_actions_collect(store, range, arena, actions, error);
}
