/* Serves HTTP on a porter's threads. Each is a node of its own. */
#ifndef PAIL_HTTP_CLERK_H
#define PAIL_HTTP_CLERK_H

#include "autopilot/desk.h"
#include "http/tokens.h"
#include "runtime/porter.h"
#include "table/shelf.h"

#include <sys/queue.h>

typedef struct HttpSettings {
    /* Each thread calls it for a store of its own. */
    Status (*open_store)(const void *context, Store **store, Error *error);
    const void *context;
    NodeSettings node;
    Rules rules;

    const char *tokens_path;    /* NULL lets every client do anything */
    const char *const *origins; /* of the web pages elsewhere that may call; `*` for any */
    size_t origin_count;
    Millis client_timeout;
} HttpSettings;

typedef struct Visit Visit;

typedef struct Export Export;

typedef struct Clerk {
    const Post *post;
    const HttpSettings *settings;
    Store *store;
    Node node;
    Shelf shelf;
    Keyring keyring;

    LIST_HEAD(, Visit) visits;
    size_t visit_count;
    size_t body_bytes;   /* that the requests under way hold */
    size_t answer_bytes; /* and their answers */
    Signal answer_shrunk;
    LIST_HEAD(, Export) exports; /* under way */
    Signal visit_ended;
    bool is_draining;
    Signal drained;
} Clerk;

/*
 * A thread's whole life. It takes a Post whose context is the settings. When the porter stops, it
 * answers the requests under way and gives its lease back.
 */
Status clerk_run(void *post, Error *error);

#endif
