/* The steps that make a new connection ready. Only connection.c uses this. */
#ifndef PAIL_CQL_DRIVER_HANDSHAKE_H
#define PAIL_CQL_DRIVER_HANDSHAKE_H

#include "cql/driver/connection.h"

enum { AUTHENTICATOR_NAME_SIZE = 128 };

/* What the server told of itself. */
typedef struct NodeInfo {
    bool is_scylla;
    char authenticator[AUTHENTICATOR_NAME_SIZE]; /* empty if it asked for no login */
} NodeInfo;

/* May yield. */
Status handshake_run(Connection *connection, const ConnectionSettings *settings, Millis deadline,
                     NodeInfo *server, Error *error);

#endif
