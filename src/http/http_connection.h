/* One client's connection: reads requests and sends answers, within limits of time and memory. */
#ifndef PAIL_HTTP_HTTP_CONNECTION_H
#define PAIL_HTTP_HTTP_CONNECTION_H

#include "http/http_request.h"
#include "http/http_worker.h"
#include "runtime/net/socket.h"

struct HttpConnection {
    HttpWorker *worker;
    Socket *socket;
    bool is_ending; /* no request follows the present one */

    /* Private to http_connection.c. */
    Buffer inbox;
    Bytes unread;
    bool is_idle;
    size_t body_bytes;
    size_t answer_bytes;
    LIST_ENTRY(HttpConnection) in_worker;
};

/* Takes over the socket. If the thread has too many connections, it closes it and returns NULL. */
HttpConnection *http_connection_new(HttpWorker *worker, int descriptor);

/* Closes the socket. May yield. */
void http_connection_free(HttpConnection *connection);

/* Waits for the first bytes of a request. False if the connection is to end instead. May yield. */
bool http_connection_await_request(HttpConnection *connection);

/* Returns the room that the request's body and answer took to the thread. */
void http_connection_end_request(HttpConnection *connection);

/* Closes each of the thread's connections, after its present request or at once. */
void http_connections_close(HttpWorker *worker, bool at_once);

/* Both may yield, and end the connection if they fail. The first reads the head, or all. */
Status http_connection_receive(HttpConnection *connection, HttpRequest *request, Arrival wanted,
                               Error *error);
Status http_connection_send(HttpConnection *connection, Bytes bytes, Error *error);

/*
 * An answer stays in memory until its client has read it, so each thread limits their total size.
 * The first function waits for room before an answer is built, and may yield. The second reserves
 * what a finished answer needs. Both fail with STATUS_WAIT if there is no room.
 */
Status http_connection_await_room(HttpConnection *connection, size_t size, Error *error);
Status http_connection_hold_answer(HttpConnection *connection, size_t size, Error *error);

#endif
