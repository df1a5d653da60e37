/* Speaks the native protocol to applications, on a porter's threads. Each is a node of its own. */
#ifndef PAIL_PROXY_PROXY_H
#define PAIL_PROXY_PROXY_H

#include "cql/topology.h"
#include "runtime/porter.h"
#include "table/node.h"

typedef struct ProxySettings {
    TopologySettings cluster;
    const char *control_keyspace;
    NodeSettings node;
    Address advertised; /* if it is a wildcard, each client is told the address that it dialled */
} ProxySettings;

/*
 * A thread's whole life. It takes a Post whose context is the settings. When the porter stops, it
 * answers the requests under way and gives its lease back.
 */
Status proxy_run(void *post, Error *error);

#endif
