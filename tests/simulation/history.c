#include "history.h"

#include "faults.h"
#include "runtime/arena.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Past {
    const Entry **entries; /* by timestamp */
    size_t count;
} Past;

static struct {
    Arena arena;
    int64_t clock;
    Past keys[TENANT_COUNT][KEY_COUNT];
} history;

void history_reset(void)
{
    arena_destroy(&history.arena);
    memset(&history, 0, sizeof history);
}

int64_t history_tick(void)
{
    return ++history.clock;
}

Entry *history_begin(ChangeKind kind)
{
    Entry *entry = ARENA_NEW(&history.arena, Entry);

    *entry = (Entry){kind, clock_write_time(), history_tick(), INT64_MAX, clock_steady()};
    return entry;
}

void history_add_key(const Entry *entry, int tenant, int key)
{
    Past *past = &history.keys[tenant][key];

    ARENA_PUSH(&history.arena, past->entries, past->count, entry);
}

static bool has_outlived_lease(const Entry *entry)
{
    return entry->ended == INT64_MAX ? clock_steady() - entry->began_at > LEASE / 2
                                     : entry->outlived_lease;
}

void history_end(Entry *entry, bool acknowledged)
{
    entry->outlived_lease = has_outlived_lease(entry);
    entry->ended = history_tick();
    entry->acknowledged = acknowledged;
}

/*
 * A later change may miss one that it overlaps in two cases: a search deletes only what it finds,
 * and a write that slept through a whole move meets no tombstone from before that.
 */
static bool must_hide(const Entry *later, const Entry *entry, int64_t read_began)
{
    bool overlap = entry->ended > later->began;

    return later->acknowledged && later->ended < read_began &&
           !(overlap && (later->kind == CHANGE_DELETE_FOUND || has_outlived_lease(entry)));
}

/* `index` is -1 for the time before the first change. */
static bool may_show(const Past *past, long index, int64_t read_began)
{
    static const Entry nothing = {CHANGE_DELETE};
    const Entry *entry = index < 0 ? &nothing : past->entries[index];
    bool was_found = true;

    for (size_t i = (size_t)(index + 1); i < past->count; i++) {
        const Entry *later = past->entries[i];
        bool is_contrary = entry->kind == CHANGE_WRITE || later->kind == CHANGE_WRITE;

        /* A delete that was cut off may hide the row from a search, and then revert. */
        was_found &= later->kind != CHANGE_DELETE || later->acknowledged;
        if (is_contrary && must_hide(later, entry, read_began) &&
            (later->kind != CHANGE_DELETE_FOUND || was_found)) {
            return false;
        }
    }
    return true;
}

static void print_past(const Past *past)
{
    static const char *const names[] = {"write", "delete", "delete by search"};

    for (size_t i = 0; i < past->count; i++) {
        const Entry *entry = past->entries[i];

        fprintf(stderr, "%s at %" PRId64 " ms, ticks %" PRId64 " to %" PRId64 "%s\n",
                names[entry->kind], entry->began_at, entry->began, entry->ended,
                entry->acknowledged ? "" : ", not acknowledged");
    }
}

void history_check(int tenant, int key, int64_t value, int64_t began)
{
    const Past *past = &history.keys[tenant][key];

    for (long i = (long)past->count - 1; i >= -1; i--) {
        bool is_write = i >= 0 && past->entries[i]->kind == CHANGE_WRITE;

        if ((is_write ? past->entries[i]->timestamp : 0) == value && may_show(past, i, began)) {
            return;
        }
    }
    print_past(past);
    if (value == 0) {
        simulation_fail("key %d of tenant %d is lost", key, tenant);
    }
    simulation_fail("key %d of tenant %d shows the write at %" PRId64 " ms, which was replaced, "
                    "deleted or never made",
                    key, tenant, value / MICROS_PER_MILLI - START_OF_RUN);
}
