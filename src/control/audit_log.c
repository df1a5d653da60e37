/* Each day's entries have a partition of their own, and one more partition lists the days. */
#include "control/audit_log.h"

#include "control/notes.h"
#include "cql/text/literal.h"
#include "runtime/calendar.h"
#include "runtime/clock.h"
#include "runtime/log.h"
#include "runtime/random.h"

static const Topic days = {"", "days of acts"};

static Topic entries_of(Bytes day)
{
    return (Topic){"", "acts", day};
}

static Bytes key_of(int64_t number, int64_t id, Arena *arena)
{
    Buffer key = {0};

    note_key_add(&key, number);
    note_key_add(&key, id);
    return buffer_finish(&key, arena);
}

static Status put(Store *store, const AuditEntry *audit_entry, Arena *arena, Error *error)
{
    Bytes day = key_of(audit_entry->began / MICROS_PER_MILLI / MILLIS_PER_DAY, 0, arena);

    TRY(note_put(store, days, day, memory_check(json_object()), error));

    json_t *object = memory_check(json_object());
    field_set_integer(object, "began", audit_entry->began);
    field_set_string(object, "who", audit_entry->who);
    field_set_string(object, "door", audit_entry->door);
    field_set_string(object, "what", audit_entry->what);
    field_set_string(object, "outcome", audit_entry->outcome);
    return note_put(store, entries_of(day), key_of(audit_entry->began, audit_entry->id, arena),
                    object, error);
}

static Status record(Store *store, AuditEntry *audit_entry, const char *outcome, Error *error)
{
    ScopedArena arena = {0};

    audit_entry->outcome = outcome;

    return put(store, audit_entry, &arena, error);
}

Status audit_log_begin(Store *store, AuditEntry *audit_entry, Error *error)
{
    audit_entry->began = clock_write_time();
    audit_entry->id = random_positive();
    TRY_IN(record(store, audit_entry, "begun", error), error, "cannot write to the audit log");
    return STATUS_OK;
}

void audit_log_end(Store *store, AuditEntry *audit_entry, bool has_succeeded)
{
    Error error;

    if (audit_entry->began != 0 &&
        record(store, audit_entry, has_succeeded ? "done" : "failed", &error) != STATUS_OK) {
        log_warn("an action's outcome could not be written to the audit log");
    }
}

typedef struct Listing {
    Store *store;
    Arena *arena;
    Bytes before;
    size_t limit;
    AuditEntry *entries;
    size_t count;
    bool is_full;
} Listing;

static Status add_entry(void *context, Bytes key, Fields *fields, Error *error)
{
    Listing *listing = context;

    (void)key;
    fields->arena = listing->arena;

    AuditEntry audit_entry = {field_string(fields, "who"), field_string(fields, "door"),
                              field_string(fields, "what"), field_string(fields, "outcome"),
                              field_integer(fields, "began")};
    if (audit_entry.who == NULL || audit_entry.door == NULL || audit_entry.what == NULL ||
        audit_entry.outcome == NULL) {
        return CONTROL_DAMAGED(error, "an entry of the audit log");
    }
    ARENA_PUSH(listing->arena, listing->entries, listing->count, audit_entry);
    listing->is_full = listing->count == listing->limit;
    return STATUS_OK;
}

static Status add_day(void *context, Bytes day, Fields *fields, Error *error)
{
    Listing *listing = context;
    NoteRange range = {entries_of(day), .to = listing->before, .reverse = true,
                       .until = &listing->is_full};

    (void)fields;
    return notes_each(listing->store, range, add_entry, listing, error);
}

Status audit_log_list(Store *store, Instant before, size_t limit, Arena *arena,
                      AuditEntry **entries, size_t *count, Error *error)
{
    before = MAX_OF(MIN_OF(before, INT64_MAX / MICROS_PER_MILLI), 0);

    Listing listing = {store, arena, key_of(before * MICROS_PER_MILLI, 0, arena), limit};
    NoteRange range = {days, .to = key_of(before / MILLIS_PER_DAY + 1, 0, arena), .reverse = true,
                       .until = &listing.is_full};

    TRY(notes_each(store, range, add_day, &listing, error));
    *entries = listing.entries;
    *count = listing.count;
    return STATUS_OK;
}

void audit_log_add_value(Buffer *what, Bytes value)
{
    bool is_one_word = true;

    for (size_t i = 0; i < value.size; i++) {
        is_one_word &= value.data[i] > ' ' && value.data[i] != '"' && value.data[i] != '=';
    }
    if (is_one_word) {
        buffer_add(what, value);
    } else {
        json_add_string(what, value);
    }
}
