/*
 * Accepts connections on the calling thread, and hands them in turn to threads that share nothing,
 * each with an event loop of its own.
 */
#ifndef PAIL_RUNTIME_NET_ACCEPTOR_H
#define PAIL_RUNTIME_NET_ACCEPTOR_H

#include "runtime/net/address.h"
#include "runtime/net/tls.h"
#include "runtime/task.h"

/* The argument of each thread's first fiber. */
typedef struct AcceptorThread {
    const void *context;
    Tls *tls;
    size_t number; /* from 1 */
    int channel;   /* the socket on which descriptors arrive */
} AcceptorThread;

typedef struct AcceptorSettings {
    Address address;
    size_t thread_count;
    TlsSettings tls;
    TaskFunction *run; /* a thread's first fiber, which takes its AcceptorThread */
    const void *context;
} AcceptorSettings;

typedef struct Acceptor Acceptor;

/* Returns once every thread takes connections, or one has failed. May yield. */
Status acceptor_start(const AcceptorSettings *settings, Acceptor **acceptor, Error *error);

/* Waits for the threads to end, and frees the acceptor. May yield. */
void acceptor_stop(Acceptor *acceptor);

/*
 * A thread calls this once it is ready. It passes each new connection's descriptor to `take`, and
 * returns when the acceptor stops. May yield.
 */
void acceptor_take_connections(const AcceptorThread *thread,
                               void (*take)(void *context, int descriptor), void *context);

#endif
