/* Opens a connection to a database node, and makes it ready for statements. */
#ifndef PAIL_CQL_DRIVER_HANDSHAKE_H
#define PAIL_CQL_DRIVER_HANDSHAKE_H

#include "cql/driver/connection.h"

/*
 * Connects, logs in, sends USE and registers for events, as far as the settings ask. Borrows the
 * settings. May yield.
 */
Status handshake_connect(const Address *address, const char *host_name,
                         const ConnectionSettings *settings, Millis deadline,
                         Connection **connection, Error *error);

#endif
