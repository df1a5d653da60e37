/* The HTTP server: a thread that accepts connections, and serves each on a fiber of its own. */
#ifndef PAIL_HTTP_SERVER_HTTP_SERVER_H
#define PAIL_HTTP_SERVER_HTTP_SERVER_H

#include "http/http_worker.h"

/*
 * Runs one thread, given as an AcceptorThread whose context is the HttpSettings. When the acceptor
 * stops, the thread answers the requests under way, gives its lease back, and returns.
 */
Status http_server_run_thread(void *thread, Error *error);

#endif
