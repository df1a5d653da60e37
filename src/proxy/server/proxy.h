/*
 * The proxy: serves the native protocol to applications. Its threads share nothing, and each holds
 * a lease as a process of its own.
 */
#ifndef PAIL_PROXY_SERVER_PROXY_H
#define PAIL_PROXY_SERVER_PROXY_H

#include "proxy/worker.h"

/*
 * Runs one thread. It takes an AcceptorThread whose context is the ProxySettings. When the acceptor
 * stops, it answers the requests under way and gives its lease back.
 */
Status proxy_run(void *thread, Error *error);

#endif
