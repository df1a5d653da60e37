/*
 * The other proxies, from the membership. One that has gone stays listed for a while, as a database
 * process that is down does: drivers then go on dialling it, and a restart in turn loses them none.
 */
#ifndef PAIL_PROXY_PEERS_H
#define PAIL_PROXY_PEERS_H

#include "control/process.h"
#include "runtime/net/address.h"

enum { PEERS_DEFAULT_AGE = 2000, LONGEST_DATACENTER = 128 };

typedef struct Peer {
    Address address;
    char datacenter[LONGEST_DATACENTER];
    Millis last_seen;
} Peer;

/* Starts zeroed, but for the first three. */
typedef struct Peers {
    Process *process;
    /* Hears, without yielding, of one that is new or back. */
    void (*listen)(void *context, const Address *address, bool is_new);
    void *context;
    Peer *items;
    size_t count;
    Millis read_at;
} Peers;

void peers_destroy(Peers *peers);

/* Reads the membership if the list is older than that. It stays as it is if that fails. May yield.
 */
void peers_refresh(Peers *peers, Millis oldest);

#endif
