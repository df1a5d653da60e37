/*
 * A caller appends its frame to the outbox and waits on its stream. A writer fiber sends whatever
 * has gathered there in one call, and a reader fiber hands each reply to its stream. Any failure
 * breaks the whole connection and wakes everyone; the client then retries elsewhere.
 */
#include "cql/connection.h"

#include <openssl/crypto.h>

enum { STREAM_COUNT = 1024, READ_SIZE = 64 * KIB };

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
    bool to_scylla;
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

static void break_off(Connection *connection, const char *cause)
{
    if (connection->broken) {
        return;
    }
    connection->broken = true;
    error_set(&connection->failure, "%s", cause);
    socket_interrupt(connection->socket);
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
            break_off(connection, error.message);
        }
    }
    buffer_destroy(&sending);
    release(connection);
}

static Status deliver(Connection *connection, Frame frame, Error *error)
{
    if (frame.opcode == OPCODE_EVENT) {
        connection->settings->on_topology_event(connection->settings->context);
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

/* Reads what has arrived, and delivers the frames that are now whole. */
static Status receive(Connection *connection, Buffer *inbox, Error *error)
{
    uint8_t *room = buffer_reserve(inbox, READ_SIZE);
    size_t received;

    TRY(socket_read(connection->socket, room, inbox->capacity - inbox->size, &received, error));
    inbox->size += received;

    Bytes rest = buffer_bytes(inbox);
    while (rest.size >= FRAME_HEADER_SIZE && !connection->broken) {
        Frame frame;

        TRY(frame_read_header(rest.data, &frame, error));
        if (rest.size - FRAME_HEADER_SIZE < frame.body.size) {
            break;
        }
        frame.body.data = rest.data + FRAME_HEADER_SIZE;
        rest = bytes_after(rest, FRAME_HEADER_SIZE + frame.body.size);
        TRY(deliver(connection, frame, error));
    }
    buffer_drop_front(inbox, inbox->size - rest.size);
    return STATUS_OK;
}

static void run_reader(void *argument)
{
    Connection *connection = argument;
    Buffer inbox = {0};
    Error error;

    while (!connection->broken) {
        if (receive(connection, &inbox, &error) != STATUS_OK) {
            break_off(connection, error.message);
        }
    }
    buffer_destroy(&inbox);
    release(connection);
}

static void await_or_break(Connection *connection, Signal *signal, Millis deadline)
{
    if (!signal_await(signal, deadline)) {
        break_off(connection, "no answer in time");
    }
}

Status connection_call(Connection *connection, Opcode opcode, Bytes body, Millis deadline,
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
        frame_write_request(&connection->outbox, stream, opcode, body);
        signal_wake(&connection->outbox_filled);
        await_or_break(connection, &call.ended, deadline);
        connection->calls[stream] = NULL;
        connection->free_streams[connection->free_count++] = stream;
        signal_wake(&connection->stream_freed);
    }

    Status status = call.answered ? reply_parse(&call.response, arena, reply, error)
                                  : FAIL(error, "%s", connection->failure.message);
    if (status != STATUS_OK) {
        break_off(connection, error->message);
    }
    release(connection);
    return status;
}

/* The steps that make a new connection ready, and what they share. */
typedef struct Handshake {
    Connection *connection;
    Millis deadline;
    Arena arena;
    Buffer body;
    Reply reply;
} Handshake;

static Status exchange(Handshake *handshake, Opcode opcode, Error *error)
{
    Status status =
        connection_call(handshake->connection, opcode, buffer_bytes(&handshake->body),
                        handshake->deadline, &handshake->arena, &handshake->reply, error);

    handshake->body.size = 0;
    if (status == STATUS_OK && handshake->reply.error_code != SERVER_NO_ERROR) {
        return FAIL(error, "%.*s", BYTES_ARGS(handshake->reply.error_message));
    }
    return status;
}

static Status log_in(Handshake *handshake, Error *error)
{
    const ConnectionSettings *settings = handshake->connection->settings;

    if (settings->user == NULL || settings->password == NULL) {
        return FAIL(error, "the cluster wants a password: give cql://USER@HOST, and "
                           "--password-file or PAIL_PASSWORD");
    }

    /* SASL PLAIN: a zero byte before the user, and one before the password. */
    buffer_add_integer(&handshake->body, CELL_LENGTH_SIZE,
                       strlen(settings->user) + strlen(settings->password) + 2);
    buffer_add_byte(&handshake->body, 0);
    buffer_add_string(&handshake->body, settings->user);
    buffer_add_byte(&handshake->body, 0);
    buffer_add_string(&handshake->body, settings->password);
    TRY(exchange(handshake, OPCODE_AUTH_RESPONSE, error));
    if (handshake->reply.opcode != OPCODE_AUTH_SUCCESS) {
        return FAIL(error, "the cluster wants more than a password, which pail cannot give");
    }
    return STATUS_OK;
}

static void add_strings(Buffer *body, size_t stated_count, const char *const *strings)
{
    buffer_add_integer(body, 2, stated_count);
    for (; *strings != NULL; strings++) {
        frame_add_string(body, bytes_of_string(*strings));
    }
}

static Status shake_hands(Handshake *handshake, Error *error)
{
    static const char *const options[] = {"CQL_VERSION", "3.0.0", "DRIVER_NAME", "pail", NULL};
    static const char *const events[] = {"TOPOLOGY_CHANGE", "STATUS_CHANGE", NULL};
    const Reply *reply = &handshake->reply;

    TRY(exchange(handshake, OPCODE_OPTIONS, error));
    handshake->connection->to_scylla =
        memmem(reply->body.data, reply->body.size, "SCYLLA_", strlen("SCYLLA_")) != NULL;

    add_strings(&handshake->body, COUNT_OF(options) / 2, options);
    TRY(exchange(handshake, OPCODE_STARTUP, error));
    if (reply->opcode == OPCODE_AUTHENTICATE) {
        TRY(log_in(handshake, error));
    }

    add_strings(&handshake->body, COUNT_OF(events) - 1, events);
    return exchange(handshake, OPCODE_REGISTER, error);
}

static Connection *start(Socket *socket, const ConnectionSettings *settings)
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

Status connection_open(const Address *address, const char *host_name,
                       const ConnectionSettings *settings, Millis deadline, Connection **connection,
                       Error *error)
{
    Socket *socket;

    TRY(socket_connect(address, settings->tls, host_name, deadline, &socket, error));

    Handshake handshake = {.connection = start(socket, settings), .deadline = deadline};
    Status status = shake_hands(&handshake, error);

    OPENSSL_cleanse(handshake.body.data, handshake.body.capacity);
    buffer_destroy(&handshake.body);
    arena_destroy(&handshake.arena);
    if (status != STATUS_OK) {
        connection_close(handshake.connection);
        return status;
    }
    *connection = handshake.connection;
    return STATUS_OK;
}

void connection_close(Connection *connection)
{
    break_off(connection, "the connection was closed");
    release(connection);
}

bool connection_is_broken(const Connection *connection)
{
    return connection->broken;
}

bool connection_is_to_scylla(const Connection *connection)
{
    return connection->to_scylla;
}
