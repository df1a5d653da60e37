/*
 * Reads a client's frames, and starts a request for each. A client that floods the proxy, or does
 * not read its answers, is not read from until it has caught up.
 */
#ifndef PAIL_PROXY_SERVER_CLIENT_READER_H
#define PAIL_PROXY_SERVER_CLIENT_READER_H

#include "proxy/client.h"

/* Serves the connection on a fiber of its own, and closes it. */
void client_start(Worker *worker, int descriptor);

#endif
