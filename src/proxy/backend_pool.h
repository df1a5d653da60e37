/*
 * Connections to the cluster under a client's own login, and with its keyspace in use. Callers that
 * have both in common share a backend.
 */
#ifndef PAIL_PROXY_BACKEND_POOL_H
#define PAIL_PROXY_BACKEND_POOL_H

#include "cql/driver/topology.h"
#include "cql/protocol/query.h"

typedef struct Grant Grant;

typedef struct Backend {
    Arena arena;
    ConnectionSettings settings;
    Host *hosts;
    Grant *grants; /* see authorization.h */
    size_t users;
    Millis idle_since;
    bool has_connected;
    struct Backend *next;
} Backend;

/* Starts zeroed, but for the first. */
typedef struct BackendPool {
    const Topology *topology;
    Backend *first;
    uint64_t turn;
} BackendPool;

/* `token` is the client's answer to the request for a login, or null. Copies both. */
Backend *backend_pool_take(BackendPool *pool, Cell token, const char *keyspace);
Backend *backend_hold(Backend *backend);
void backend_release(Backend *backend);

/* For a request that may go to any node: a different place on the ring each time. */
int64_t backend_pool_any_token(BackendPool *pool);

/* The rest may yield. */

/* The class that the cluster asks a login for, or NULL if it asks for none. */
Status backend_pool_find_authenticator(BackendPool *pool, Arena *arena, const char **authenticator,
                                       Error *error);

/* Logs in afresh, so that a password that has been changed is refused. */
Status backend_pool_check_login(BackendPool *pool, Cell token, Error *error);

void backend_pool_close_idle(BackendPool *pool, bool however_briefly);

/* One request and its reply, whose rows are left unread. */
typedef struct Delivery {
    Frame frame;
    int64_t token;
    const Host *node; /* NULL for the first that can be reached, which is then set */
    Arena *arena;
    bool needs_keyspace; /* otherwise it goes without, if that has been dropped */
    Reply reply;
} Delivery;

/* The request is sent at most once. */
Status backend_deliver(BackendPool *pool, Backend *backend, Delivery *delivery, Error *error);

/* A PREPARE of the text, or a QUERY of it. The body lives in the arena. */
Frame backend_make_prepare(Bytes text, Arena *arena);
Frame backend_make_query(const Query *query, Arena *arena);

#endif
