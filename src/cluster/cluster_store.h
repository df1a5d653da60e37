/* The distributed store: Cassandra or ScyllaDB. This folder writes the CQL for pail's tables. */
#ifndef PAIL_CLUSTER_CLUSTER_STORE_H
#define PAIL_CLUSTER_CLUSTER_STORE_H

#include "cql/client.h"
#include "store/store.h"

/* Fills in the user and the contacts from cql://[user@]host[:port][,host...]. */
Status cluster_parse_url(const char *url, Arena *arena, TopologySettings *settings, Error *error);

/* Borrows the strings. `patience` is how long a request is retried. May yield. */
Status cluster_store_open(const TopologySettings *settings, const char *control_keyspace,
                          Millis patience, Store **store, Error *error);

/* For a proxy, which passes other statements to the same cluster. */
Client *cluster_store_client(Store *store);

#endif
