/* The steps that make a new connection ready. Only connection.c uses this. */
#ifndef PAIL_CQL_HANDSHAKE_H
#define PAIL_CQL_HANDSHAKE_H

#include "cql/connection.h"

enum { AUTHENTICATOR_NAME_SIZE = 128 };

/* What the server told of itself. */
typedef struct Acquaintance {
    bool is_scylla;
    char authenticator[AUTHENTICATOR_NAME_SIZE]; /* empty if it asked for no login */
} Acquaintance;

/* May yield. */
Status handshake_run(Connection *connection, const ConnectionSettings *settings, Millis deadline,
                     Acquaintance *server, Error *error);

#endif
