/* Speaks the native protocol to applications, on an acceptor's threads. Each is a process of its
 * own. */
#ifndef PAIL_PROXY_PROXY_H
#define PAIL_PROXY_PROXY_H

#include "control/process.h"
#include "cql/driver/topology.h"
#include "runtime/net/acceptor.h"

typedef struct ProxySettings {
    TopologySettings cluster;
    const char *control_keyspace;
    ProcessSettings process;
    Address advertised; /* if it is a wildcard, each client is told the address that it dialled */
} ProxySettings;

/*
 * A thread's whole life. It takes a AcceptorThread whose context is the settings. When the acceptor
 * stops, it answers the requests under way and gives its lease back.
 */
Status proxy_run(void *thread, Error *error);

#endif
