#include "http/http_connection.h"

#include <unistd.h>

enum {
    MOST_CONNECTIONS = 4096,
    MOST_BODY_BYTES = 4 * LARGEST_BODY,
    SMALL_BODY = 16 * KIB, /* accepted even when large ones fill the limit */
    MOST_ANSWER_BYTES = 64 * MIB,
    SMALL_ANSWER = 64 * KIB, /* sent even when large ones fill the limit */
    FIRST_READ = 4 * KIB,
    BODY_READ = 64 * KIB,
    PIECE = 64 * KIB, /* the client's timeout starts again after each */
    IDLE_TIMEOUTS = 4,
    LINGERING_TIME = 2000,
};

static Status fill_inbox(HttpConnection *connection, size_t capacity, Millis deadline, Error *error)
{
    uint8_t *room = buffer_reserve(&connection->inbox, capacity);

    connection->unread = bytes_of(room, 0);
    return socket_read(connection->socket, room, capacity, deadline, &connection->unread.size,
                       error);
}

static Status charge_body(HttpConnection *connection, HttpRequest *request, Error *error)
{
    HttpWorker *worker = connection->worker;

    worker->body_bytes += request->body.size - connection->body_bytes;
    connection->body_bytes = request->body.size;
    if (worker->body_bytes > MOST_BODY_BYTES && connection->body_bytes > SMALL_BODY) {
        request->refusal = HTTP_CODE_SERVICE_UNAVAILABLE;
        return WAIT(error, "too many large requests are under way: try again");
    }
    return STATUS_OK;
}

static Status receive(HttpConnection *connection, HttpRequest *request, Arrival wanted,
                      Error *error)
{
    Millis timeout = connection->worker->settings->client_timeout;
    Millis deadline = clock_after(timeout);
    size_t pieces = 0;

    for (;;) {
        TRY(http_request_feed(request, &connection->unread, error));
        TRY(charge_body(connection, request, error));
        if (request->arrival >= wanted) {
            return STATUS_OK;
        }
        if (request->body.size / PIECE > pieces) {
            pieces = request->body.size / PIECE;
            deadline = clock_after(timeout);
        }
        if (clock_steady() >= deadline ||
            (connection->unread.size == 0 &&
             fill_inbox(connection, wanted == ARRIVAL_WHOLE ? BODY_READ : FIRST_READ, deadline,
                        error) != STATUS_OK)) {
            request->refusal = HTTP_CODE_REQUEST_TIMEOUT;
            return MISUSE(error, "the request did not arrive whole and in time");
        }
    }
}

Status http_connection_receive(HttpConnection *connection, HttpRequest *request, Arrival wanted,
                               Error *error)
{
    Status status = receive(connection, request, wanted, error);

    connection->is_ending |= status != STATUS_OK;
    return status;
}

static void charge_answer(HttpConnection *connection, size_t size)
{
    HttpWorker *worker = connection->worker;

    if (size < connection->answer_bytes) {
        signal_wake(&worker->answer_shrunk);
    }
    worker->answer_bytes += size - connection->answer_bytes;
    connection->answer_bytes = size;
}

static Status refuse_answer(Error *error)
{
    return WAIT(error, "too many large answers are waiting for their clients: try again");
}

Status http_connection_await_room(HttpConnection *connection, size_t size, Error *error)
{
    HttpWorker *worker = connection->worker;
    Millis deadline = clock_after(worker->settings->client_timeout);

    while (worker->answer_bytes + size > MOST_ANSWER_BYTES) {
        if (!signal_await(&worker->answer_shrunk, deadline) || worker->is_draining) {
            return refuse_answer(error);
        }
    }
    charge_answer(connection, size);
    return STATUS_OK;
}

/* Answers that waited for room take at most half of this limit, so others can still be sent. */
Status http_connection_hold_answer(HttpConnection *connection, size_t size, Error *error)
{
    size_t others = connection->worker->answer_bytes - connection->answer_bytes;
    bool fits = size <= SMALL_ANSWER || others == 0 || others + size <= 2 * MOST_ANSWER_BYTES;

    charge_answer(connection, fits ? size : 0);
    return fits ? STATUS_OK : refuse_answer(error);
}

Status http_connection_send(HttpConnection *connection, Bytes bytes, Error *error)
{
    while (bytes.size > 0) {
        Bytes piece = bytes_of(bytes.data, MIN_OF(bytes.size, PIECE));
        Millis deadline = clock_after(connection->worker->settings->client_timeout);

        if (socket_write(connection->socket, piece, deadline, error) != STATUS_OK) {
            connection->is_ending = true;
            return MISUSE(error, "the client has gone, or does not read");
        }
        bytes = bytes_after(bytes, piece.size);
    }
    return STATUS_OK;
}

bool http_connection_await_request(HttpConnection *connection)
{
    Millis deadline = clock_after(IDLE_TIMEOUTS * connection->worker->settings->client_timeout);
    Error unused;

    if (connection->is_ending || connection->worker->is_draining) {
        return false;
    }
    connection->is_idle = true;

    bool has_come = connection->unread.size > 0 ||
                    fill_inbox(connection, FIRST_READ, deadline, &unused) == STATUS_OK;

    connection->is_idle = false;
    return has_come;
}

/* Closing with unread bytes would reset the connection, and the client could miss its refusal. */
static void linger(HttpConnection *connection)
{
    Millis deadline = clock_after(LINGERING_TIME);
    Error unused;

    socket_stop_writing(connection->socket);
    while (clock_steady() < deadline &&
           fill_inbox(connection, BODY_READ, deadline, &unused) == STATUS_OK) {
    }
}

void http_connection_end_request(HttpConnection *connection)
{
    connection->worker->body_bytes -= connection->body_bytes;
    connection->body_bytes = 0;
    charge_answer(connection, 0);
}

HttpConnection *http_connection_new(HttpWorker *worker, int descriptor)
{
    if (worker->connection_count == MOST_CONNECTIONS) {
        close(descriptor);
        return NULL;
    }

    HttpConnection *connection = memory_new(1, sizeof *connection);

    *connection = (HttpConnection){worker, socket_adopt(descriptor, worker->thread->tls)};
    LIST_INSERT_HEAD(&worker->connections, connection, in_worker);
    worker->connection_count++;
    return connection;
}

void http_connection_free(HttpConnection *connection)
{
    HttpWorker *worker = connection->worker;

    if (connection->is_ending) {
        linger(connection);
    }
    LIST_REMOVE(connection, in_worker);
    worker->connection_count--;
    signal_wake(&worker->connection_ended);
    socket_free(connection->socket);
    buffer_destroy(&connection->inbox);
    free(connection);
}

void http_connections_close(HttpWorker *worker, bool at_once)
{
    for (HttpConnection *connection = LIST_FIRST(&worker->connections); connection != NULL;
         connection = LIST_NEXT(connection, in_worker)) {
        if (at_once) {
            socket_interrupt(connection->socket);
        } else if (connection->is_idle) {
            socket_stop_reading(connection->socket);
        }
    }
}
