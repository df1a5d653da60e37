/* A client's connection. Its requests are answered one after another. */
#ifndef PAIL_HTTP_VISIT_H
#define PAIL_HTTP_VISIT_H

#include "http/clerk.h"
#include "http/request.h"
#include "runtime/socket.h"

struct Visit {
    Clerk *clerk;
    Socket *socket;
    bool is_ending; /* no request follows the present one */

    /* The rest is visit.c's own. */
    Buffer inbox;
    Bytes unread;
    bool is_idle;
    size_t body_bytes;
    size_t answer_bytes;
    LIST_ENTRY(Visit) in_clerk;
};

/* Serves the connection on a fiber of its own, and closes it. */
void visit_start(void *clerk, int descriptor);

/* Has each connection closed once its request is answered, or at once. */
void visits_dismiss(Clerk *clerk, bool at_once);

/* Both may yield, and after a failure the visit is ending. This reads until so much has arrived. */
Status visit_receive(Visit *visit, HttpRequest *request, Arrival wanted, Error *error);
Status visit_send(Visit *visit, Bytes bytes, Error *error);

/*
 * An answer stays in memory until its client has read it, so a thread has room for only so many.
 * The first waits for room, before one is built, and may yield. The second takes what a finished
 * one needs. Both fail with STATUS_WAIT. The room is given back when the request ends.
 */
Status visit_await_room(Visit *visit, size_t size, Error *error);
Status visit_hold_answer(Visit *visit, size_t size, Error *error);

#endif
