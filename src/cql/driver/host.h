/*
 * One database node, and the connection to it. A broken connection is opened again, with a pause
 * that doubles after each failure.
 */
#ifndef PAIL_CQL_DRIVER_HOST_H
#define PAIL_CQL_DRIVER_HOST_H

#include "cql/driver/connection.h"
#include "runtime/task.h"

typedef struct Host {
    Address address;
    const char *name; /* as the user gave it; NULL for a node that the cluster named */
    const ConnectionSettings *settings;
    Connection *connection;
    Task connecting;
    int failures; /* in a row */
    Millis next_attempt;
    Error last_failure;
    struct Host *next;
} Host;

/*
 * Returns a working connection, valid until the caller next yields. If the host was healthy, this
 * waits while it connects. If it has failed, this fails at once and reconnects in the background.
 */
Status host_connection(Host *host, Connection **connection, Error *error);

/* Notes that the host stopped answering. */
void host_mark_down(Host *host, const Error *cause);

/* Waits for an attempt under way and closes the connection. May yield. */
void host_disconnect(Host *host);

#endif
