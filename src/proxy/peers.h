/*
 * The other proxies, which drivers are told of as if they were the cluster's nodes. A proxy that
 * has gone stays listed for a while, as a node that is down does. Drivers then go on dialling it,
 * so a rolling restart loses them no proxy.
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

/* Set the first three, and zero the rest. */
typedef struct Peers {
    Process *process;
    /* Is called for a proxy that is new or back. It must not yield. */
    void (*listen)(void *context, const Address *address, bool is_new);
    void *context;
    Peer *items;
    size_t count;
    Millis read_at;
} Peers;

void peers_destroy(Peers *peers);

/* Reads the list again if it is older than `oldest`. A failure leaves it as it is. May yield. */
void peers_refresh(Peers *peers, Millis oldest);

#endif
