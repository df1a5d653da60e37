/* A listening TCP socket, for fibers. */
#ifndef PAIL_RUNTIME_NET_LISTENER_H
#define PAIL_RUNTIME_NET_LISTENER_H

#include "runtime/net/address.h"

typedef struct Listener {
    int descriptor;
    Address address; /* with the port that the system picked, if 0 was asked for */
} Listener;

Status listener_open(const Address *address, Listener *listener, Error *error);

/* Waits for a connection and returns its descriptor, or -1 after listener_stop. May yield. */
int listener_accept(const Listener *listener);

void listener_stop(const Listener *listener);
void listener_close(const Listener *listener);

#endif
