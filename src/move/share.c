#include "move/share.h"

#include <inttypes.h>
#include <stdio.h>

/* A cluster makes the swaps of one scope take turns, so a table-wide move spreads its shares. */
enum { TABLE_WIDE_SCOPES = 8, RANGE_MARK = 'r', STRETCH_MARK = 's', RANGE_NUMBER_SIZE = 2 };

typedef struct Scope {
    char name[64];
} Scope;

static uint32_t scope_count(const Orders *orders)
{
    return orders->table_wide ? TABLE_WIDE_SCOPES : 1;
}

static Scope scope_numbered(const Orders *orders, uint32_t number)
{
    Scope scope;

    snprintf(scope.name, sizeof scope.name, "shares/%" PRId64 "/%u", orders->generation, number);
    return scope;
}

static Scope scope_of(const Orders *orders, Bytes key)
{
    return scope_numbered(orders, shard_of_key(key, scope_count(orders)));
}

Share share_copy(const Share *share, Arena *arena)
{
    Share copy = *share;

    copy.key = arena_copy(arena, share->key);
    copy.tenant = arena_copy(arena, share->tenant);
    copy.checkpoint.tenant = arena_copy(arena, share->checkpoint.tenant);
    copy.checkpoint.after = arena_copy(arena, share->checkpoint.after);
    copy.checkpoint.planner = arena_copy(arena, share->checkpoint.planner);
    copy.checkpoint.draft = arena_copy(arena, share->checkpoint.draft);
    return copy;
}

Status share_write(Store *store, const Orders *orders, Share *share, Error *error)
{
    Scope scope = scope_of(orders, share->key);
    json_t *object = memory_check(json_object());

    if (share->is_stretch) {
        field_set_bytes(object, "stretch_of", share->tenant);
        field_set_integer(object, "from", share->span.from);
        field_set_integer(object, "to", share->span.to);
    }
    field_set_integer(object, "range", (int64_t)share->range);
    field_set_integer(object, "step", orders->step);
    field_set_integer(object, "owner", share->owner);
    field_set_flag(object, "done", share->done);
    field_set_bytes(object, "tenant", share->checkpoint.tenant);
    field_set_flag(object, "finished", share->checkpoint.finished);
    field_set_bytes(object, "after", share->checkpoint.after);
    field_set_bytes(object, "planner", share->checkpoint.planner);
    field_set_bytes(object, "draft", share->checkpoint.draft);
    field_set_integer(object, "first_generation", share->checkpoint.first_generation);
    findings_to_fields(&share->findings, object);
    field_set_integer(object, "rate", (int64_t)share->rate);
    return control_write(store, scope.name, share->key, object, &share->record_version, error);
}

Status share_add_stretch(Store *store, const Orders *orders, Bytes tenant, Span span, Error *error)
{
    Buffer key = {0};

    buffer_add_byte(&key, STRETCH_MARK);
    buffer_add_integer(&key, sizeof span.from, (uint64_t)span.from);
    buffer_add(&key, tenant);

    Share share = {buffer_bytes(&key), .tenant = tenant, .is_stretch = true, .span = span};
    Status status = share_write(store, orders, &share, error);

    buffer_destroy(&key);
    return status == STATUS_CONFLICT ? STATUS_OK : status;
}

static void read_progress(Fields *fields, Share *share)
{
    share->owner = field_integer(fields, "owner");
    share->done = field_flag(fields, "done");
    share->checkpoint = (Checkpoint){
        .tenant = field_bytes(fields, "tenant"),
        .finished = field_flag(fields, "finished"),
        .after = field_bytes(fields, "after"),
        .planner = field_bytes(fields, "planner"),
        .draft = field_bytes(fields, "draft"),
        .first_generation = field_integer(fields, "first_generation"),
    };
    share->findings = findings_from_fields(fields);
    share->rate = (uint64_t)field_integer(fields, "rate");
}

typedef struct Reading {
    const Move *move;
    Arena *arena;
    Shares *shares;
    size_t range_count;
} Reading;

/* NULL if the errand has no use for it: planning and retiring take a tenant whole. */
static Share *place_share(Reading *reading, Fields *fields, Bytes key)
{
    Shares *shares = reading->shares;
    Errand errand = move_errand(reading->move);
    size_t range = (size_t)field_integer(fields, "range");
    Share stretch = {
        .key = arena_copy(reading->arena, key),
        .tenant = field_bytes(fields, "stretch_of"),
        .is_stretch = true,
        .span = {field_integer(fields, "from"), field_integer(fields, "to")},
    };

    if (stretch.tenant.size == 0) {
        fields->damaged |= range >= reading->range_count;
        return fields->damaged ? NULL : &shares->items[range];
    }
    if (errand == ERRAND_PLAN || errand == ERRAND_RETIRE) {
        return NULL;
    }
    ARENA_PUSH(reading->arena, shares->items, shares->count, stretch);
    return &shares->items[shares->count - 1];
}

/* What an earlier errand left in the record does not count. */
static Status add_record(void *context, const ControlRecord *record, Error *error)
{
    Reading *reading = context;
    Fields fields = {.arena = reading->arena};

    TRY(control_decode(record, &fields.object, error));
    int64_t step = field_integer(&fields, "step");
    Share *share = place_share(reading, &fields, record->key);

    if (share != NULL) {
        share->record_version = record->version;
        if (step == reading->move->orders.step) {
            read_progress(&fields, share);
        }
    }
    json_decref(fields.object);
    if (fields.damaged) {
        return CONTROL_DAMAGED(error, "a move's checkpoint");
    }
    return step > reading->move->orders.step ? CONTROL_CONFLICT(error) : STATUS_OK;
}

Status shares_read(Store *store, const Move *move, Arena *arena, Shares *shares, Error *error)
{
    const Orders *orders = &move->orders;
    Reading reading = {move, arena, shares, orders->table_wide ? orders->range_count : 1};

    *shares = (Shares){0};
    while (shares->count < reading.range_count) {
        Share share = {.range = shares->count, .span = SPAN_ALL};
        Buffer key = {0};

        buffer_add_byte(&key, RANGE_MARK);
        buffer_add_integer(&key, RANGE_NUMBER_SIZE, share.range);
        share.key = buffer_finish(&key, arena);
        share.tenant = orders->table_wide ? (Bytes){0} : move->key;
        ARENA_PUSH(arena, shares->items, shares->count, share);
    }
    for (uint32_t number = 0; number < scope_count(orders); number++) {
        Scope scope = scope_numbered(orders, number);

        TRY(store_control_each(store, scope.name, add_record, &reading, error));
    }
    for (size_t i = 0; i < shares->count; i++) {
        shares->done_count += shares->items[i].done;
        findings_add(&shares->findings, &shares->items[i].findings);
    }
    return STATUS_OK;
}

Status shares_remove(Store *store, const Orders *orders, Error *error)
{
    for (uint32_t number = 0; number < scope_count(orders); number++) {
        Scope scope = scope_numbered(orders, number);

        TRY(control_clear(store, scope.name, error));
    }
    return STATUS_OK;
}
