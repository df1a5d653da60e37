/*
 * The list of running pail processes, with the heartbeat and the state version that each has last
 * reported. Each process writes only its own entry. Every call may yield.
 */
#ifndef PAIL_CONTROL_MEMBERSHIP_H
#define PAIL_CONTROL_MEMBERSHIP_H

#include "runtime/clock.h"
#include "store/store.h"

typedef struct MembershipEntry {
    int64_t id;
    int64_t heartbeat; /* the entry's write time */
    int64_t version;   /* the process has no request under an older one */
    Millis lease;
    const char *description;
    const char *address;    /* at which drivers reach it, if it is a proxy; otherwise NULL */
    const char *datacenter; /* the same */
    int64_t format;         /* the newest that it reads; only in an entry that was read */
} MembershipEntry;

typedef struct Membership {
    MembershipEntry *entries;
    size_t count;
} Membership;

Status membership_create(Store *store, Error *error);
Status membership_write(Store *store, const MembershipEntry *entry, Error *error);
Status membership_read(Store *store, Arena *arena, Membership *membership, Error *error);

/* NULL if the process is not listed. Does not yield. */
const MembershipEntry *membership_find(Membership membership, int64_t id);

/*
 * A process that was killed stays listed. Wall clocks are good enough to leave it out of a display.
 */
bool membership_seems_alive(const MembershipEntry *entry);

/* Removes the entry unless its process has written a later heartbeat. */
Status membership_remove(Store *store, const MembershipEntry *entry, Error *error);

#endif
