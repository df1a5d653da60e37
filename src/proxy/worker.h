/* One thread of a proxy, and all that its callers share. */
#ifndef PAIL_PROXY_WORKER_H
#define PAIL_PROXY_WORKER_H

#include "cql/client.h"
#include "proxy/atlas.h"
#include "proxy/link.h"
#include "proxy/memo.h"
#include "proxy/peers.h"
#include "proxy/proxy.h"

typedef struct Caller Caller;
typedef struct Exchange Exchange;

typedef struct Worker {
    const Post *post;
    const ProxySettings *settings;
    Arena arena;
    Store *store;
    Client *client;
    Node node;
    Bytes cql_version;
    Cartographer cartographer;
    Memos statements; /* that applications have prepared, by id */
    Memos shapes;     /* the database's descriptions, by text */
    Links links;
    Peers peers;

    LIST_HEAD(, Caller) callers;
    Exchange *idle_exchanges;
    size_t idle_count;
    size_t exchange_count;      /* under way */
    TAILQ_HEAD(, Caller) queue; /* of those that wait for an exchange to end */
    Signal caller_left;
    bool is_draining;
    Signal drained;
} Worker;

#endif
