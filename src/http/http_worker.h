/*
 * The settings of the HTTP server, and the state of one of its threads. Each thread has its own
 * connection to the store and its own lease, so threads share nothing that changes.
 */
#ifndef PAIL_HTTP_HTTP_WORKER_H
#define PAIL_HTTP_HTTP_WORKER_H

#include "autopilot/loop/round_context.h"
#include "catalog/table_cache.h"
#include "http/tokens.h"
#include "runtime/net/acceptor.h"

#include <sys/queue.h>

typedef struct HttpSettings {
    /* Each thread calls it for a store of its own. */
    Status (*open_store)(const void *context, Store **store, Error *error);
    const void *context;
    ProcessSettings process;
    AutopilotSettings autopilot;

    const char *tokens_path;    /* NULL lets every client do anything */
    const char *const *origins; /* other sites that may call; `*` for any */
    size_t origin_count;
    Millis client_timeout;
} HttpSettings;

typedef struct HttpConnection HttpConnection;

typedef struct Export Export;

typedef struct HttpWorker {
    const AcceptorThread *thread;
    const HttpSettings *settings;
    Store *store;
    Process process;
    TableCache table_cache;
    TokenFile tokens;

    LIST_HEAD(, HttpConnection) connections;
    size_t connection_count;
    size_t body_bytes;   /* that the requests under way hold */
    size_t answer_bytes; /* that their answers hold */
    Signal answer_shrunk;
    LIST_HEAD(, Export) exports; /* under way */
    Signal connection_ended;
    bool is_draining;
    Signal drained;
} HttpWorker;

#endif
