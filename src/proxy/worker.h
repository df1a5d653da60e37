/* One thread of a proxy, and all that its callers share. */
#ifndef PAIL_PROXY_WORKER_H
#define PAIL_PROXY_WORKER_H

#include "cql/driver/driver.h"
#include "proxy/backend_pool.h"
#include "proxy/peers.h"
#include "proxy/proxy.h"
#include "proxy/schema_cache.h"
#include "proxy/statement_cache.h"

typedef struct Client Client;
typedef struct ProxyRequest ProxyRequest;

typedef struct Worker {
    const AcceptorThread *thread;
    const ProxySettings *settings;
    Arena arena;
    Store *store;
    Driver *driver;
    Process process;
    Bytes cql_version;
    SchemaCache schema_cache;
    StatementCache statements; /* that applications have prepared, by id */
    StatementCache shapes;     /* the database's descriptions, by text */
    BackendPool pool;
    Peers peers;

    LIST_HEAD(, Client) clients;
    ProxyRequest *idle_requests;
    size_t idle_count;
    size_t request_count;       /* under way */
    TAILQ_HEAD(, Client) queue; /* of those that wait for a request to end */
    Signal client_left;
    bool is_draining;
    Signal drained;
} Worker;

#endif
