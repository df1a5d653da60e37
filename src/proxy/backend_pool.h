/*
 * Connections to the cluster under a client's own login, so that the database checks that client's
 * rights. Clients that have the same login and keyspace share one backend, which has a connection
 * to each node.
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

/* Set the topology, and zero the rest. */
typedef struct BackendPool {
    const Topology *topology;
    Backend *first;
    uint64_t turn;
} BackendPool;

/*
 * Gives the backend for a login and a keyspace, and copies both. `token` is the client's
 * AUTH_RESPONSE, or null.
 */
Backend *backend_pool_take(BackendPool *pool, Cell token, const char *keyspace);
Backend *backend_hold(Backend *backend);
void backend_release(Backend *backend);

/* Gives a different place on the ring each time, for a request that may go to any node. */
int64_t backend_pool_any_token(BackendPool *pool);

/* The calls below may yield. */

/* Gives the cluster's authenticator class, or NULL if the cluster needs no login. */
Status backend_pool_find_authenticator(BackendPool *pool, Arena *arena, const char **authenticator,
                                       Error *error);

/* Logs in afresh, so that a password that has been changed is refused. */
Status backend_pool_check_login(BackendPool *pool, Cell token, Error *error);

void backend_pool_close_idle(BackendPool *pool, bool closes_all);

/* One request and its reply, whose rows are left unread. */
typedef struct BackendCall {
    Frame frame;
    int64_t token;
    const Host *node; /* NULL for the first that can be reached, which is then set */
    Arena *arena;
    bool needs_keyspace; /* otherwise it goes without, if that has been dropped */
    Reply reply;
} BackendCall;

/* Sends the frame at most once, and waits for the reply. */
Status backend_call(BackendPool *pool, Backend *backend, BackendCall *call, Error *error);

/* These make a PREPARE frame and a QUERY frame. The body lives in the arena. */
Frame backend_make_prepare(Bytes text, Arena *arena);
Frame backend_make_query(const Query *query, Arena *arena);

#endif
