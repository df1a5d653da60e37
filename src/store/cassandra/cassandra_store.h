/*
 * Opens a store on a Cassandra or ScyllaDB cluster. This folder writes all CQL for pail's tables.
 */
#ifndef PAIL_STORE_CASSANDRA_CASSANDRA_STORE_H
#define PAIL_STORE_CASSANDRA_CASSANDRA_STORE_H

#include "cql/driver/driver.h"
#include "store/store.h"

/* The default limit on a scan that measures tenants, in rows a second. */
enum { CLUSTER_SCAN_RATE = 50000 };

/* Fills in the user and the contacts from cql://[user@]host[:port][,host...]. */
Status cassandra_parse_url(const char *url, Arena *arena, TopologySettings *settings, Error *error);

/* Borrows the strings. `patience` is how long a request is retried. May yield. */
Status cassandra_store_open(const TopologySettings *settings, const char *control_keyspace,
                            Millis patience, Store **store, Error *error);

/* For a proxy, which passes other statements to the same cluster. */
Driver *cassandra_driver(Store *store);

#endif
