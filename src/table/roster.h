/* The list of running nodes. Each writes only its own entry. Every call may yield. */
#ifndef PAIL_TABLE_ROSTER_H
#define PAIL_TABLE_ROSTER_H

#include "runtime/clock.h"
#include "store/store.h"

typedef struct RosterEntry {
    int64_t id;
    int64_t heartbeat; /* the entry's write time */
    int64_t version;   /* the node has no request under an older one */
    Millis lease;
    const char *description;
    const char *address;    /* at which drivers reach it, if it is a proxy; otherwise NULL */
    const char *datacenter; /* the same */
    int64_t format;         /* the newest that it reads; only in an entry that was read */
} RosterEntry;

typedef struct Roster {
    RosterEntry *entries;
    size_t count;
} Roster;

Status roster_create(Store *store, Error *error);
Status roster_write(Store *store, const RosterEntry *entry, Error *error);
Status roster_read(Store *store, Arena *arena, Roster *roster, Error *error);

/* NULL if the node is not listed. Does not yield. */
const RosterEntry *roster_find(Roster roster, int64_t id);

/* A node that was killed stays listed. Wall clocks are good enough to leave it out of a display. */
bool roster_seems_alive(const RosterEntry *entry);

/* Removes the entry unless its node has written a later heartbeat. */
Status roster_remove(Store *store, const RosterEntry *entry, Error *error);

#endif
