#include "http/visit.h"

#include "http/routes.h"

#include <unistd.h>

enum {
    MOST_VISITS = 4096,
    MOST_BODY_BYTES = 4 * LARGEST_BODY,
    SMALL_BODY = 16 * KIB, /* is taken however many large ones are under way */
    MOST_ANSWER_BYTES = 64 * MIB,
    SMALL_ANSWER = 64 * KIB, /* is given however many large ones are under way */
    FIRST_READ = 4 * KIB,
    BODY_READ = 64 * KIB,
    PIECE = 64 * KIB, /* a client has its timeout again for each, either way */
    IDLE_TIMEOUTS = 4,
    LINGERING_TIME = 2000,
};

static Status fill_inbox(Visit *visit, size_t capacity, Millis deadline, Error *error)
{
    uint8_t *room = buffer_reserve(&visit->inbox, capacity);

    visit->unread = bytes_of(room, 0);
    return socket_read(visit->socket, room, capacity, deadline, &visit->unread.size, error);
}

static Status charge_body(Visit *visit, HttpRequest *request, Error *error)
{
    Clerk *clerk = visit->clerk;

    clerk->body_bytes += request->body.size - visit->body_bytes;
    visit->body_bytes = request->body.size;
    if (clerk->body_bytes > MOST_BODY_BYTES && visit->body_bytes > SMALL_BODY) {
        request->refusal = HTTP_STATUS_SERVICE_UNAVAILABLE;
        return WAIT(error, "too many large requests are under way: try again");
    }
    return STATUS_OK;
}

static Status receive(Visit *visit, HttpRequest *request, Arrival wanted, Error *error)
{
    Millis timeout = visit->clerk->settings->client_timeout;
    Millis deadline = clock_after(timeout);
    size_t pieces = 0;

    for (;;) {
        TRY(http_request_feed(request, &visit->unread, error));
        TRY(charge_body(visit, request, error));
        if (request->arrival >= wanted) {
            return STATUS_OK;
        }
        if (request->body.size / PIECE > pieces) {
            pieces = request->body.size / PIECE;
            deadline = clock_after(timeout);
        }
        if (clock_steady() >= deadline ||
            (visit->unread.size == 0 &&
             fill_inbox(visit, wanted == ARRIVAL_WHOLE ? BODY_READ : FIRST_READ, deadline, error) !=
                 STATUS_OK)) {
            request->refusal = HTTP_STATUS_REQUEST_TIMEOUT;
            return MISUSE(error, "the request did not arrive whole and in time");
        }
    }
}

Status visit_receive(Visit *visit, HttpRequest *request, Arrival wanted, Error *error)
{
    Status status = receive(visit, request, wanted, error);

    visit->is_ending |= status != STATUS_OK;
    return status;
}

static void charge_answer(Visit *visit, size_t size)
{
    Clerk *clerk = visit->clerk;

    if (size < visit->answer_bytes) {
        signal_wake(&clerk->answer_shrunk);
    }
    clerk->answer_bytes += size - visit->answer_bytes;
    visit->answer_bytes = size;
}

static Status refuse_answer(Error *error)
{
    return WAIT(error, "too many large answers are waiting for their clients: try again");
}

Status visit_await_room(Visit *visit, size_t size, Error *error)
{
    Clerk *clerk = visit->clerk;
    Millis deadline = clock_after(clerk->settings->client_timeout);

    while (clerk->answer_bytes + size > MOST_ANSWER_BYTES) {
        if (!signal_await(&clerk->answer_shrunk, deadline) || clerk->is_draining) {
            return refuse_answer(error);
        }
    }
    charge_answer(visit, size);
    return STATUS_OK;
}

/* Those that have waited for their room fill half of this, and the others may have the rest. */
Status visit_hold_answer(Visit *visit, size_t size, Error *error)
{
    size_t others = visit->clerk->answer_bytes - visit->answer_bytes;
    bool fits = size <= SMALL_ANSWER || others == 0 || others + size <= 2 * MOST_ANSWER_BYTES;

    charge_answer(visit, fits ? size : 0);
    return fits ? STATUS_OK : refuse_answer(error);
}

Status visit_send(Visit *visit, Bytes bytes, Error *error)
{
    while (bytes.size > 0) {
        Bytes piece = bytes_of(bytes.data, MIN_OF(bytes.size, PIECE));
        Millis deadline = clock_after(visit->clerk->settings->client_timeout);

        if (socket_write(visit->socket, piece, deadline, error) != STATUS_OK) {
            visit->is_ending = true;
            return MISUSE(error, "the client has gone, or does not read");
        }
        bytes = bytes_after(bytes, piece.size);
    }
    return STATUS_OK;
}

static bool await_request(Visit *visit)
{
    Millis deadline = clock_after(IDLE_TIMEOUTS * visit->clerk->settings->client_timeout);
    Error unused;

    if (visit->is_ending || visit->clerk->is_draining) {
        return false;
    }
    visit->is_idle = true;

    bool has_come =
        visit->unread.size > 0 || fill_inbox(visit, FIRST_READ, deadline, &unused) == STATUS_OK;

    visit->is_idle = false;
    return has_come;
}

/* Closing with unread bytes would reset the connection, and the client could miss its refusal. */
static void linger(Visit *visit)
{
    Millis deadline = clock_after(LINGERING_TIME);
    Error unused;

    socket_stop_writing(visit->socket);
    while (clock_steady() < deadline &&
           fill_inbox(visit, BODY_READ, deadline, &unused) == STATUS_OK) {
    }
}

static void run(void *argument)
{
    Visit *visit = argument;
    Clerk *clerk = visit->clerk;

    while (await_request(visit)) {
        routes_answer(visit);
        clerk->body_bytes -= visit->body_bytes;
        visit->body_bytes = 0;
        charge_answer(visit, 0);
        fiber_share();
    }
    if (visit->is_ending) {
        linger(visit);
    }

    LIST_REMOVE(visit, in_clerk);
    clerk->visit_count--;
    signal_wake(&clerk->visit_ended);
    socket_free(visit->socket);
    buffer_destroy(&visit->inbox);
    free(visit);
}

void visit_start(void *clerk, int descriptor)
{
    Clerk *owner = clerk;

    if (owner->visit_count == MOST_VISITS) {
        close(descriptor);
        return;
    }

    Visit *visit = memory_new(1, sizeof *visit);

    *visit = (Visit){owner, socket_adopt(descriptor, owner->post->tls)};
    LIST_INSERT_HEAD(&owner->visits, visit, in_clerk);
    owner->visit_count++;
    fiber_start(run, visit);
}

void visits_dismiss(Clerk *clerk, bool at_once)
{
    for (Visit *visit = LIST_FIRST(&clerk->visits); visit != NULL;
         visit = LIST_NEXT(visit, in_clerk)) {
        if (at_once) {
            socket_interrupt(visit->socket);
        } else if (visit->is_idle) {
            socket_stop_reading(visit->socket);
        }
    }
}
