/*
 * Speaks the native protocol to applications. The calling thread accepts connections, and hands
 * them in turn to workers: threads that share nothing, each of which is a node of its own.
 */
#ifndef PAIL_PROXY_PROXY_H
#define PAIL_PROXY_PROXY_H

#include "cql/topology.h"
#include "table/node.h"

typedef struct ProxySettings {
    TopologySettings cluster;
    const char *control_keyspace;
    NodeSettings node;
    Address address;
    Address advertised; /* if it is a wildcard, each client is told the address that it dialled */
    size_t thread_count;
    TlsSettings tls;
} ProxySettings;

typedef struct Proxy Proxy;

/* Returns once it serves. Borrows the settings. May yield. */
Status proxy_start(const ProxySettings *settings, Proxy **proxy, Error *error);

/* Answers the requests under way, gives the leases back and frees the proxy. May yield. */
void proxy_stop(Proxy *proxy);

#endif
