/*
 * A caller appends its frame to the outbox and waits on its stream. A writer fiber sends whatever
 * has gathered there in one call, and a reader fiber hands each reply to its stream. Any failure
 * breaks the whole connection and wakes every caller; the driver then retries on another node.
 */
#include "cql/driver/connection.h"

enum { STREAM_COUNT = 1024, READ_SIZE = 64 * KIB, LARGEST_IDLE_BUFFER = 2 * MIB };

typedef struct Call {
    Arena *arena;
    Frame response;
    bool answered;
    Signal ended;
} Call;

struct Connection {
    Socket *socket;
    const ConnectionSettings *settings;
    size_t users; /* the owner, the two fibers, and each call */
    NodeInfo server;
    bool is_listening;
    bool broken;
    Error failure;
    Buffer outbox;
    Signal outbox_filled;
    Call *calls[STREAM_COUNT];
    int16_t free_streams[STREAM_COUNT];
    size_t free_count;
    Signal stream_freed;
};

static void release(Connection *connection)
{
    if (--connection->users == 0) {
        socket_free(connection->socket);
        buffer_destroy(&connection->outbox);
        free(connection);
    }
}

static void report_event(const Connection *connection, Bytes body)
{
    const ConnectionSettings *settings = connection->settings;

    if (connection->is_listening) {
        settings->on_event(settings->context, connection, body);
    }
}

static void mark_broken(Connection *connection, const char *cause)
{
    if (connection->broken) {
        return;
    }
    connection->broken = true;
    error_set(&connection->failure, "%s", cause);
    socket_interrupt(connection->socket);
    report_event(connection, (Bytes){0});
    signal_wake(&connection->outbox_filled);
    signal_wake(&connection->stream_freed);
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (connection->calls[i] != NULL) {
            signal_wake(&connection->calls[i]->ended);
        }
    }
}

static void run_writer(void *argument)
{
    Connection *connection = argument;
    Buffer sending = {0};
    Error error;

    while (!connection->broken) {
        if (connection->outbox.size == 0) {
            signal_await(&connection->outbox_filled, MILLIS_FOREVER);
            continue;
        }

        Buffer emptied = {.data = sending.data, .capacity = sending.capacity};
        sending = connection->outbox;
        connection->outbox = emptied;

        /* The callers' own deadlines end a write that is stuck. */
        if (socket_write(connection->socket, buffer_bytes(&sending), MILLIS_FOREVER, &error) !=
            STATUS_OK) {
            mark_broken(connection, error.message);
        }
    }
    buffer_destroy(&sending);
    release(connection);
}

static Status deliver(Connection *connection, Frame frame, Error *error)
{
    if (frame.opcode == OPCODE_EVENT) {
        report_event(connection, frame.body);
        return STATUS_OK;
    }

    bool in_range = frame.stream >= 0 && frame.stream < STREAM_COUNT;
    Call *call = in_range ? connection->calls[frame.stream] : NULL;

    if (call == NULL || call->answered) {
        return FAIL(error, "the server answered a request that was not made");
    }
    call->response = frame;
    call->response.body = arena_copy(call->arena, frame.body);
    call->answered = true;
    signal_wake(&call->ended);
    return STATUS_OK;
}

static Status check_header(const Frame *frame, Error *error)
{
    if (frame->version != FRAME_RESPONSE || (frame->flags & FRAME_COMPRESSED) != 0) {
        return FAIL(error, "the answer is not CQL's protocol v4: is this its port, and does the "
                           "server want --tls?");
    }
    if (frame->body.size > FRAME_MAX_BODY) {
        return FAIL(error, "the server sent a frame of more than %d MiB", FRAME_MAX_BODY / MIB);
    }
    return STATUS_OK;
}

/* Reads what has arrived, and delivers the frames that are now whole. */
static Status receive(Connection *connection, Buffer *inbox, Error *error)
{
    uint8_t *room = buffer_reserve(inbox, READ_SIZE);
    size_t received;

    TRY(socket_read(connection->socket, room, inbox->capacity - inbox->size, MILLIS_FOREVER,
                    &received, error));
    inbox->size += received;

    Bytes rest = buffer_bytes(inbox);
    while (rest.size >= FRAME_HEADER_SIZE && !connection->broken) {
        Frame frame = frame_read_header(rest.data);

        TRY(check_header(&frame, error));
        if (rest.size - FRAME_HEADER_SIZE < frame.body.size) {
            break;
        }
        frame.body.data = rest.data + FRAME_HEADER_SIZE;
        rest = bytes_after(rest, FRAME_HEADER_SIZE + frame.body.size);
        TRY(deliver(connection, frame, error));
    }
    buffer_drop_front(inbox, inbox->size - rest.size);
    if (inbox->size == 0 && inbox->capacity > LARGEST_IDLE_BUFFER) {
        buffer_destroy(inbox);
    }
    return STATUS_OK;
}

static void run_reader(void *argument)
{
    Connection *connection = argument;
    Buffer inbox = {0};
    Error error;

    while (!connection->broken) {
        if (receive(connection, &inbox, &error) != STATUS_OK) {
            mark_broken(connection, error.message);
        }
    }
    buffer_destroy(&inbox);
    release(connection);
}

static void await_or_break(Connection *connection, Signal *signal, Millis deadline)
{
    if (!signal_await(signal, deadline)) {
        mark_broken(connection, "no answer in time");
    }
}

static Status make_call(Connection *connection, Frame request, bool reads_rows, Millis deadline,
                        Arena *arena, Reply *reply, Error *error)
{
    Call call = {.arena = arena};

    connection->users++;
    while (connection->free_count == 0 && !connection->broken) {
        await_or_break(connection, &connection->stream_freed, deadline);
    }
    if (!connection->broken) {
        int16_t stream = connection->free_streams[--connection->free_count];

        connection->calls[stream] = &call;
        request.stream = stream;
        frame_write(&connection->outbox, &request);
        signal_wake(&connection->outbox_filled);
        await_or_break(connection, &call.ended, deadline);
        connection->calls[stream] = NULL;
        connection->free_streams[connection->free_count++] = stream;
        signal_wake(&connection->stream_freed);
    }

    Status status = call.answered
                        ? reply_parse(&call.response, reads_rows ? arena : NULL, reply, error)
                        : FAIL(error, "%s", connection->failure.message);
    if (status != STATUS_OK) {
        mark_broken(connection, error->message);
    }
    release(connection);
    return status;
}

Status connection_call(Connection *connection, Opcode opcode, Bytes body, Millis deadline,
                       Arena *arena, Reply *reply, Error *error)
{
    Frame request = {FRAME_REQUEST, .opcode = opcode, .body = body};

    return make_call(connection, request, true, deadline, arena, reply, error);
}

Status connection_relay(Connection *connection, Frame request, Millis deadline, Arena *arena,
                        Reply *reply, Error *error)
{
    return make_call(connection, request, false, deadline, arena, reply, error);
}

Connection *connection_new(Socket *socket, const ConnectionSettings *settings)
{
    Connection *connection = memory_new(1, sizeof *connection);

    connection->socket = socket;
    connection->settings = settings;
    connection->users = 3;
    for (int16_t stream = STREAM_COUNT - 1; stream >= 0; stream--) {
        connection->free_streams[connection->free_count++] = stream;
    }
    fiber_start(run_reader, connection);
    fiber_start(run_writer, connection);
    return connection;
}

void connection_set_ready(Connection *connection, const NodeInfo *server)
{
    connection->server = *server;
    connection->is_listening = connection->settings->on_event != NULL;
}

void connection_close(Connection *connection)
{
    connection->is_listening = false;
    mark_broken(connection, "the connection was closed");
    release(connection);
}

bool connection_is_broken(const Connection *connection)
{
    return connection->broken;
}

bool connection_is_to_scylla(const Connection *connection)
{
    return connection->server.is_scylla;
}

const char *connection_authenticator(const Connection *connection)
{
    return connection->server.authenticator[0] != '\0' ? connection->server.authenticator : NULL;
}
