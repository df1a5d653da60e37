/*
 * Each minute's reports have a partition of their own, so that no read passes many tombstones. One
 * more partition lists the minutes that may still have some.
 */
#include "control/usage_report.h"

#include "layout/packing.h"
#include "runtime/calendar.h"
#include "runtime/clock.h"

enum { MOST_COLLECTED = 4096, MOST_MINUTES = 60 };

static const Topic minutes = {"", "minutes"};

/* A row that is stamped further from the clock than this is no sign of the present pace. */
#define LONGEST_LIVE_LAG (5 * MILLIS_PER_MINUTE)

ReportKind report_kind_of(Span span, Instant now)
{
    Span present = {now - LONGEST_LIVE_LAG, now + LONGEST_LIVE_LAG};

    return span_contains(present, span.to - 1) ? REPORT_LIVE : REPORT_LATE;
}

json_t *reports_to_json(UsageReports reports)
{
    json_t *object = memory_check(json_object());
    Buffer packed = {0};
    Buffer tombstones = {0};

    for (size_t i = 0; i < reports.count; i++) {
        const UsageReport *report = &reports.items[i];

        buffer_add_varying(&packed, report->kind);
        bytes_pack(&packed, report->table_id);
        bytes_pack(&packed, report->key);
        bucket_pack(&packed, &report->bucket);
        size_pack(&packed, report->size);
        span_pack(&packed, report->span);
        buffer_add_varying(&packed, (uint64_t)report->noticed_at);
        buffer_add_varying(&tombstones, report->tombstones);
    }
    field_set_bytes(object, "notices", buffer_bytes(&packed));
    field_set_bytes(object, "tombstones", buffer_bytes(&tombstones));
    buffer_destroy(&packed);
    buffer_destroy(&tombstones);
    return object;
}

bool reports_from_json(json_t *object, Arena *arena, UsageReports *reports)
{
    Fields fields = {object, arena};
    Reader reader = reader_of(field_bytes(&fields, "notices"));
    Reader tombstones =
        reader_of(field_bytes(&fields, "tombstones")); /* zeros, if there are none */

    while (reader.rest.size > 0) {
        UsageReport report = {.kind = (ReportKind)count_unpack(&reader, 0, REPORT_DELETED)};

        report.table_id = bytes_unpack(&reader);
        report.key = bytes_unpack(&reader);
        report.bucket = bucket_unpack(&reader);
        report.size = size_unpack(&reader);
        report.span = span_unpack(&reader);
        report.noticed_at = (Instant)count_unpack(&reader, 0, INT64_MAX / 2);
        report.tombstones = reader_varying(&tombstones);
        report.tombstones = MIN_OF(report.tombstones, report.size.rows);
        if (!reader.failed) {
            ARENA_PUSH(arena, reports->items, reports->count, report);
        }
    }
    return !fields.damaged && !reader.failed;
}

static Topic events_of(Bytes minute)
{
    return (Topic){"", "events", minute};
}

static Bytes minute_key(Instant instant, Arena *arena)
{
    Buffer key = {0};

    note_key_add(&key, instant / MILLIS_PER_MINUTE);
    return buffer_finish(&key, arena);
}

Status reports_post(Store *store, UsageReports reports, Error *error)
{
    Instant now = clock_wall_millis();
    ScopedArena arena = {0};
    Bytes minute = minute_key(now, &arena);

    TRY(note_put(store, events_of(minute), note_key_at(now, &arena), reports_to_json(reports),
                 error));

    return note_put(store, minutes, minute, memory_check(json_object()), error);
}

typedef struct Collection {
    Store *store;
    Arena *arena;
    UsageReports *reports;
    Bytes minute;
    Bytes oldest_open; /* a minute before this gets no more posts */
    bool is_full;
} Collection;

/* A post that is damaged is dropped like any other. */
static Status take_post(void *context, Bytes key, Fields *fields, Error *error)
{
    Collection *collection = context;

    reports_from_json(fields->object, collection->arena, collection->reports);
    collection->is_full = collection->reports->count >= MOST_COLLECTED;
    return note_put(collection->store, events_of(collection->minute), key, NULL, error);
}

static Status take_minute(void *context, Bytes minute, Fields *fields, Error *error)
{
    Collection *collection = context;
    NoteRange posts = {events_of(minute), .until = &collection->is_full};

    (void)fields;
    collection->minute = minute;
    TRY(notes_each(collection->store, posts, take_post, collection, error));
    if (collection->is_full || bytes_compare(minute, collection->oldest_open) >= 0) {
        return STATUS_OK;
    }
    return note_put(collection->store, minutes, minute, NULL, error);
}

Status reports_collect(Store *store, Arena *arena, UsageReports *reports, Error *error)
{
    Collection collection = {store, arena, reports};

    collection.oldest_open = minute_key(clock_wall_millis() - MILLIS_PER_MINUTE, arena);
    return notes_each(store, (NoteRange){minutes, .until = &collection.is_full}, take_minute,
                      &collection, error);
}

typedef struct Trimming {
    Store *store;
    size_t kept_count;
    const char *table_id;
    Bytes minute;
} Trimming;

static Status drop_if_old(void *context, Bytes minute, Fields *fields, Error *error)
{
    Trimming *trimming = context;

    (void)fields;
    if (trimming->kept_count++ < MOST_MINUTES) {
        return STATUS_OK;
    }
    TRY(notes_erase(trimming->store, (NoteRange){events_of(minute)}, error));
    return note_put(trimming->store, minutes, minute, NULL, error);
}

Status reports_trim(Store *store, Error *error)
{
    return notes_each(store, (NoteRange){minutes, .reverse = true}, drop_if_old, &(Trimming){store},
                      error);
}

static Status filter_post(void *context, Bytes key, Fields *fields, Error *error)
{
    const Trimming *trimming = context;
    UsageReports all = {0};

    reports_from_json(fields->object, fields->arena, &all);

    UsageReports kept = {all.items};

    for (size_t i = 0; i < all.count; i++) {
        if (!bytes_equal(all.items[i].table_id, bytes_of_string(trimming->table_id))) {
            kept.items[kept.count++] = all.items[i];
        }
    }
    if (kept.count == all.count) {
        return STATUS_OK;
    }
    return note_put(trimming->store, events_of(trimming->minute), key,
                    kept.count == 0 ? NULL : reports_to_json(kept), error);
}

static Status filter_minute(void *context, Bytes minute, Fields *fields, Error *error)
{
    Trimming *trimming = context;

    (void)fields;
    trimming->minute = minute;
    return notes_each(trimming->store, (NoteRange){events_of(minute)}, filter_post, trimming,
                      error);
}

Status reports_forget_table(Store *store, const char *table_id, Error *error)
{
    return notes_each(store, (NoteRange){minutes}, filter_minute,
                      &(Trimming){store, .table_id = table_id}, error);
}
