/* One pipelined connection to a database node, shared by any number of fibers. */
#ifndef PAIL_CQL_CONNECTION_H
#define PAIL_CQL_CONNECTION_H

#include "cql/frame.h"
#include "runtime/fiber.h"
#include "runtime/socket.h"

typedef struct Connection Connection;

typedef struct ConnectionSettings {
    const char *user; /* may be NULL, as may the password */
    const char *password;
    Tls *tls;
    /* Called, without yielding, when the server says that nodes have come or gone. */
    void (*on_topology_event)(void *context);
    void *context;
} ConnectionSettings;

/* Connects, logs in and registers for events. Borrows the settings. May yield. */
Status connection_open(const Address *address, const char *host_name,
                       const ConnectionSettings *settings, Millis deadline, Connection **connection,
                       Error *error);

/* Fails the calls under way. The memory goes once they have returned. */
void connection_close(Connection *connection);

bool connection_is_broken(const Connection *connection);
bool connection_is_to_scylla(const Connection *connection);

/*
 * Sends a request and waits for its reply, which lives in the arena. After a failure the outcome
 * is unknown and the connection is broken, also when only the deadline passed. May yield.
 */
Status connection_call(Connection *connection, Opcode opcode, Bytes body, Millis deadline,
                       Arena *arena, Reply *reply, Error *error);

#endif
