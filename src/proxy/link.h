/*
 * Connections to the cluster under a client's own login, and with its keyspace in use. Callers that
 * have both in common share a link.
 */
#ifndef PAIL_PROXY_LINK_H
#define PAIL_PROXY_LINK_H

#include "cql/query.h"
#include "cql/topology.h"

typedef struct Grant Grant;

typedef struct Link {
    Arena arena;
    ConnectionSettings settings;
    Host *hosts;
    Grant *grants; /* see rights.h */
    size_t users;
    Millis idle_since;
    bool has_connected;
    struct Link *next;
} Link;

/* Starts zeroed, but for the first. */
typedef struct Links {
    const Topology *topology;
    Link *first;
    uint64_t turn;
} Links;

/* `token` is the client's answer to the request for a login, or null. Copies both. */
Link *links_take(Links *links, Cell token, const char *keyspace);
Link *link_hold(Link *link);
void link_release(Link *link);

/* For a request that may go to any node: a different place on the ring each time. */
int64_t links_any_token(Links *links);

/* The rest may yield. */

/* The class that the cluster asks a login for, or NULL if it asks for none. */
Status links_find_authenticator(Links *links, Arena *arena, const char **authenticator,
                                Error *error);

/* Logs in afresh, so that a password that has been changed is refused. */
Status links_check_login(Links *links, Cell token, Error *error);

void links_close_idle(Links *links, bool however_briefly);

/* One request and its reply, whose rows are left unread. */
typedef struct Delivery {
    Frame request;
    int64_t token;
    const Host *node; /* NULL for the first that can be reached, which is then set */
    Arena *arena;
    bool needs_keyspace; /* otherwise it goes without, if that has been dropped */
    Reply reply;
} Delivery;

/* The request is sent at most once. */
Status link_deliver(Links *links, Link *link, Delivery *delivery, Error *error);

/* A PREPARE of the text, or a QUERY of it. The body lives in the arena. */
Frame link_make_prepare(Bytes text, Arena *arena);
Frame link_make_query(const Query *query, Arena *arena);

#endif
