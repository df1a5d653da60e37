/*
 * The version is published before the roster is read, and a node registers before it reads the
 * version, so a node that the first reading misses has the new one. The others are waited for
 * until each has reported it, or has left, or its heartbeat has stood still for its own lease.
 */
#include "table/barrier.h"

#include "runtime/shown.h"

#include <inttypes.h>

enum { POLL_PERIOD = 25, QUIET_WAIT = 1000, PROXY_WAIT = 3000 };

typedef struct Laggard {
    RosterEntry entry;
    Millis lease_end; /* if its heartbeat stays as it is */
    Millis deadline;
} Laggard;

typedef struct Barrier {
    Node *node;
    News news;
    WaitListener *listen;
    void *context;
    int64_t version;
    Arena arena;
    Arena poll_arena;
    Laggard *laggards;
    size_t count;
} Barrier;

static Status find_laggards(Barrier *barrier, Error *error)
{
    Roster roster;

    TRY(roster_read(barrier->node->store, &barrier->arena, &roster, error));
    for (size_t i = 0; i < roster.count; i++) {
        const RosterEntry *entry = &roster.entries[i];
        Millis lease = entry->lease == MILLIS_FOREVER ? 0 : entry->lease;
        Laggard laggard = {
            .entry = *entry,
            .lease_end = clock_after(entry->lease),
            .deadline = clock_after(2 * lease + barrier->node->settings.patience),
        };

        if (entry->version < barrier->version) {
            ARENA_PUSH(&barrier->arena, barrier->laggards, barrier->count, laggard);
        }
    }
    return STATUS_OK;
}

/* `asked` is a time before the roster was read. */
static Status check_laggard(Barrier *barrier, Laggard *laggard, Roster roster, Millis asked,
                            bool *cleared, Error *error)
{
    const RosterEntry *now = roster_find(roster, laggard->entry.id);

    *cleared = now == NULL || now->version >= barrier->version;
    if (*cleared) {
        return STATUS_OK;
    }
    if (now->heartbeat != laggard->entry.heartbeat) {
        laggard->entry.heartbeat = now->heartbeat;
        laggard->lease_end = clock_after(now->lease);
    } else if (asked >= laggard->lease_end) {
        *cleared = true;
        return roster_remove(barrier->node->store, now, error);
    }
    if (asked >= laggard->deadline) {
        return WAIT(error,
                    "node %016" PRIx64 " (%s) has not seen the change: if it is gone for "
                    "good, run pail nodes evict %016" PRIx64,
                    (uint64_t)now->id, now->description, (uint64_t)now->id);
    }
    return STATUS_OK;
}

static Status poll_laggards(Barrier *barrier, Error *error)
{
    Millis asked = clock_steady();
    size_t kept = 0;
    Roster roster;

    arena_rewind(&barrier->poll_arena);
    TRY(roster_read(barrier->node->store, &barrier->poll_arena, &roster, error));
    for (size_t i = 0; i < barrier->count; i++) {
        bool cleared;

        TRY(check_laggard(barrier, &barrier->laggards[i], roster, asked, &cleared, error));
        if (!cleared) {
            barrier->laggards[kept++] = barrier->laggards[i];
        }
    }
    barrier->count = kept;
    return STATUS_OK;
}

static Status pass(Barrier *barrier, Error *error)
{
    Node *node = barrier->node;
    Millis speak_at = clock_after(QUIET_WAIT);

    TRY(state_publish(node->store, barrier->news, &barrier->version, error));

    /* One renewal reads the version, and the next reports it. */
    TRY(node_renew(node, error));
    TRY(node_renew(node, error));
    TRY(find_laggards(barrier, error));

    while (barrier->count > 0) {
        if (clock_steady() >= speak_at) {
            barrier->listen(barrier->context,
                            arena_printf(&barrier->arena,
                                         "waiting for %s to see the change, or for its lease "
                                         "to run out",
                                         barrier->laggards[0].entry.description));
            speak_at = MILLIS_FOREVER;
        }
        if (node->is_stopping) {
            return FAIL(error, "the process is stopping");
        }
        fiber_sleep(POLL_PERIOD);
        TRY(poll_laggards(barrier, error));
    }
    return STATUS_OK;
}

Status barrier_pass_aloud(Node *node, News news, WaitListener *listen, void *context, Error *error)
{
    Barrier barrier = {.node = node, .news = news, .listen = listen, .context = context};
    Status status = pass(&barrier, error);

    arena_destroy(&barrier.arena);
    arena_destroy(&barrier.poll_arena);
    return status;
}

static void tell(void *context, const char *message)
{
    const Node *node = context;

    if (node->settings.tell != NULL) {
        node->settings.tell(message);
    }
}

Status barrier_pass(Node *node, News news, Error *error)
{
    return barrier_pass_aloud(node, news, tell, node, error);
}

Status barrier_tell_proxies(Store *store, Arena *arena, Roster *silent, Error *error)
{
    Millis deadline = clock_after(PROXY_WAIT);
    int64_t version;

    *silent = (Roster){0};
    TRY(state_publish(store, (News){0}, &version, error));
    for (;;) {
        size_t count = 0;

        TRY(roster_read(store, arena, silent, error));
        for (size_t i = 0; i < silent->count; i++) {
            if (silent->entries[i].address != NULL && silent->entries[i].version < version) {
                silent->entries[count++] = silent->entries[i];
            }
        }
        silent->count = count;
        if (count == 0 || clock_steady() >= deadline) {
            return STATUS_OK;
        }
        fiber_sleep(POLL_PERIOD);
    }
}

Status barrier_name_silent_proxies(Store *store, Arena *arena, const char **lines, Error *error)
{
    Buffer text = {0};
    Roster silent;

    TRY(barrier_tell_proxies(store, arena, &silent, error));
    for (size_t i = 0; i < silent.count; i++) {
        const RosterEntry *entry = &silent.entries[i];

        buffer_printf(&text,
                      "  %s does not answer: if it still serves, it will not see the adoption. If "
                      "it is gone, run pail nodes evict %016" PRIx64 "\n",
                      show_printable(bytes_of_string(entry->description), arena),
                      (uint64_t)entry->id);
    }
    *lines = silent.count == 0 ? NULL : buffer_finish_string(&text, arena);
    return STATUS_OK;
}
