/*
 * Accepts connections on the calling thread, and hands them in turn to threads that share nothing,
 * each with an event loop of its own.
 */
#ifndef PAIL_RUNTIME_PORTER_H
#define PAIL_RUNTIME_PORTER_H

#include "runtime/address.h"
#include "runtime/task.h"
#include "runtime/tls.h"

/* What a thread is given. */
typedef struct Post {
    const void *context;
    Tls *tls;
    size_t number; /* from 1 */
    int door;
} Post;

typedef struct PorterSettings {
    Address address;
    size_t thread_count;
    TlsSettings tls;
    TaskFunction *run; /* a thread's first fiber, which takes its Post */
    const void *context;
} PorterSettings;

typedef struct Porter Porter;

/* Returns once every thread takes connections, or one has failed. May yield. */
Status porter_start(const PorterSettings *settings, Porter **porter, Error *error);

/* Waits for the threads to end, and frees the porter. May yield. */
void porter_stop(Porter *porter);

/* For a thread that is ready: gives it descriptors until the porter stops. May yield. */
void post_take_connections(const Post *post, void (*take)(void *context, int descriptor),
                           void *context);

#endif
