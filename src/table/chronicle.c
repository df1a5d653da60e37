/* Each day's acts have a partition of their own, and one more lists the days. */
#include "table/chronicle.h"

#include "cql/literal.h"
#include "runtime/calendar.h"
#include "runtime/clock.h"
#include "runtime/log.h"
#include "runtime/random.h"
#include "table/notes.h"

static const Topic days = {"", "days of acts"};

static Topic acts_of(Bytes day)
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

static Status put(Store *store, const Act *act, Arena *arena, Error *error)
{
    Bytes day = key_of(act->began / MICROS_PER_MILLI / MILLIS_PER_DAY, 0, arena);

    TRY(note_put(store, days, day, memory_check(json_object()), error));

    json_t *object = memory_check(json_object());
    field_set_integer(object, "began", act->began);
    field_set_string(object, "who", act->who);
    field_set_string(object, "door", act->door);
    field_set_string(object, "what", act->what);
    field_set_string(object, "outcome", act->outcome);
    return note_put(store, acts_of(day), key_of(act->began, act->id, arena), object, error);
}

static Status record(Store *store, Act *act, const char *outcome, Error *error)
{
    Arena arena = {0};

    act->outcome = outcome;

    Status status = put(store, act, &arena, error);
    arena_destroy(&arena);
    return status;
}

Status chronicle_begin(Store *store, Act *act, Error *error)
{
    act->began = clock_write_time();
    act->id = random_positive();
    TRY_IN(record(store, act, "begun", error), error, "cannot put the act on record");
    return STATUS_OK;
}

void chronicle_end(Store *store, Act *act, bool has_succeeded)
{
    Error error;

    if (act->began != 0 &&
        record(store, act, has_succeeded ? "done" : "failed", &error) != STATUS_OK) {
        log_warn("the outcome of an administrative act could not be recorded");
    }
}

typedef struct Listing {
    Store *store;
    Arena *arena;
    Bytes before;
    size_t limit;
    Act *acts;
    size_t count;
    bool is_full;
} Listing;

static Status add_act(void *context, Bytes key, Fields *fields, Error *error)
{
    Listing *listing = context;

    (void)key;
    fields->arena = listing->arena;

    Act act = {field_string(fields, "who"), field_string(fields, "door"),
               field_string(fields, "what"), field_string(fields, "outcome"),
               field_integer(fields, "began")};
    if (act.who == NULL || act.door == NULL || act.what == NULL || act.outcome == NULL) {
        return CONTROL_DAMAGED(error, "an administrative act");
    }
    ARENA_PUSH(listing->arena, listing->acts, listing->count, act);
    listing->is_full = listing->count == listing->limit;
    return STATUS_OK;
}

static Status add_day(void *context, Bytes day, Fields *fields, Error *error)
{
    Listing *listing = context;
    NoteRange range = {acts_of(day), .to = listing->before, .reverse = true,
                       .until = &listing->is_full};

    (void)fields;
    return notes_each(listing->store, range, add_act, listing, error);
}

Status chronicle_list(Store *store, Instant before, size_t limit, Arena *arena, Act **acts,
                      size_t *count, Error *error)
{
    before = MAX_OF(MIN_OF(before, INT64_MAX / MICROS_PER_MILLI), 0);

    Listing listing = {store, arena, key_of(before * MICROS_PER_MILLI, 0, arena), limit};
    NoteRange range = {days, .to = key_of(before / MILLIS_PER_DAY + 1, 0, arena), .reverse = true,
                       .until = &listing.is_full};

    TRY(notes_each(store, range, add_day, &listing, error));
    *acts = listing.acts;
    *count = listing.count;
    return STATUS_OK;
}

void chronicle_add_value(Buffer *what, Bytes value)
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
