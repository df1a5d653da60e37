/*
 * One fiber reads frames and starts an exchange for each. Answers gather in the outbox, and a fiber
 * that runs after those that are ready sends them in one call. A client that floods, or that does
 * not take its answers, is not read from until it has caught up.
 */
#include "proxy/caller.h"

#include "proxy/exchange.h"
#include "proxy/greeting.h"

enum {
    READ_SIZE = 4 * KIB,
    LARGEST_IDLE_BUFFER = 256 * KIB,
    LARGEST_GREETING = 64 * KIB,
    SMALLEST_COMPRESSED = 512,

    LOGIN_TIME = 30000,
    STALL_TIME = 60000, /* in the middle of a request or of an answer */

    /* How many requests a caller may have under way: more while its answers are small. */
    NARROWEST_WINDOW = 32,
    WIDEST_WINDOW = 128,
    LARGE_ANSWER = 256 * KIB,
    FULL_OUTBOX = 1 * MIB,
    MOST_EXCHANGES = 192, /* of one worker */
};

static void hang_up(Caller *caller)
{
    caller->is_gone = true;
    socket_interrupt(caller->socket);
    signal_wake(&caller->eased);
}

static void send_answers(void *argument)
{
    Caller *caller = argument;
    Error unused;

    while (caller->outbox.size > 0) {
        Buffer sending = caller->outbox;

        caller->outbox = (Buffer){0};
        if (socket_write(caller->socket, buffer_bytes(&sending), clock_after(STALL_TIME),
                         &unused) != STATUS_OK) {
            hang_up(caller);
        }
        if (caller->outbox.data == NULL && caller->exchange_count > 0 &&
            sending.capacity <= LARGEST_IDLE_BUFFER) {
            caller->outbox = (Buffer){sending.data, 0, sending.capacity};
        } else {
            buffer_destroy(&sending);
        }
        signal_wake(&caller->eased);
    }
    caller->is_writing = false;
}

Buffer *caller_begin_answer(Caller *caller)
{
    caller->answer_start = caller->outbox.size;
    buffer_extend(&caller->outbox, FRAME_HEADER_SIZE);
    return &caller->outbox;
}

void caller_end_answer(Caller *caller, int16_t stream, Opcode opcode, uint8_t flags)
{
    Buffer *outbox = &caller->outbox;
    Frame frame = {FRAME_RESPONSE, flags, stream, opcode};
    Buffer packed = {0};

    frame.body = bytes_after(buffer_bytes(outbox), caller->answer_start + FRAME_HEADER_SIZE);
    caller->window = frame.body.size >= LARGE_ANSWER ? NARROWEST_WINDOW
                                                     : MIN_OF(caller->window + 1, WIDEST_WINDOW);
    outbox->size = caller->answer_start;
    if (caller->compression != COMPRESSION_NONE && frame.body.size >= SMALLEST_COMPRESSED) {
        compression_pack(caller->compression, frame.body, &packed);
        frame.flags |= FRAME_COMPRESSED;
        frame.body = buffer_bytes(&packed);
        frame_write(outbox, &frame);
        buffer_destroy(&packed);
    } else {
        frame_write_header(outbox, &frame);
        outbox->size += frame.body.size;
    }
    if (!caller->is_writing) {
        caller->is_writing = true;
        fiber_start(send_answers, caller);
    }
}

void caller_answer(Caller *caller, Frame answer)
{
    buffer_add(caller_begin_answer(caller), answer.body);
    caller_end_answer(caller, answer.stream, answer.opcode, answer.flags);
}

void caller_answer_failure(Caller *caller, int16_t stream, Status status, const Error *error)
{
    reply_write_failure(status, error, caller_begin_answer(caller));
    caller_end_answer(caller, stream, OPCODE_ERROR, 0);

    /* Its password has been changed, and its driver must log in again. */
    if (error_code(error) == SERVER_BAD_CREDENTIALS && caller->state == CALLER_READY) {
        socket_stop_reading(caller->socket);
    }
}

static void call_next(Worker *worker)
{
    if (!TAILQ_EMPTY(&worker->queue)) {
        signal_wake(&TAILQ_FIRST(&worker->queue)->eased);
    }
}

void caller_end_exchange(Caller *caller, size_t request_size)
{
    caller->exchange_count--;
    caller->request_bytes -= request_size;
    caller->worker->exchange_count--;
    signal_wake(&caller->eased);
    call_next(caller->worker);
    if (caller->worker->is_draining && caller->exchange_count == 0) {
        socket_stop_reading(caller->socket);
    }
}

void callers_tell(Worker *worker, EventKind kind, Bytes body)
{
    for (Caller *caller = LIST_FIRST(&worker->callers); caller != NULL;
         caller = LIST_NEXT(caller, in_worker)) {
        if ((caller->events & kind) != 0) {
            caller_answer(caller, (Frame){0, 0, FRAME_EVENT_STREAM, OPCODE_EVENT, body});
        }
    }
}

void callers_dismiss(Worker *worker, bool at_once)
{
    for (Caller *caller = LIST_FIRST(&worker->callers); caller != NULL;
         caller = LIST_NEXT(caller, in_worker)) {
        if (at_once) {
            hang_up(caller);
        } else if (caller->exchange_count == 0) {
            socket_stop_reading(caller->socket);
        }
    }
}

static bool is_full(const Caller *caller)
{
    return caller->exchange_count >= caller->window || caller->outbox.size >= FULL_OUTBOX ||
           caller->request_bytes >= LARGEST_REQUEST;
}

/* Callers that find the worker full are let in by turns. */
static void await_room(Caller *caller)
{
    Worker *worker = caller->worker;

    while (!caller->is_gone && is_full(caller)) {
        signal_await(&caller->eased, MILLIS_FOREVER);
    }
    TAILQ_INSERT_TAIL(&worker->queue, caller, in_queue);
    while (!caller->is_gone &&
           (worker->exchange_count >= MOST_EXCHANGES || TAILQ_FIRST(&worker->queue) != caller)) {
        signal_await(&caller->eased, MILLIS_FOREVER);
    }
    TAILQ_REMOVE(&worker->queue, caller, in_queue);
    call_next(worker);
}

static void take_frame(Caller *caller, Frame frame)
{
    bool is_statement = frame.opcode == OPCODE_QUERY || frame.opcode == OPCODE_PREPARE ||
                        frame.opcode == OPCODE_EXECUTE || frame.opcode == OPCODE_BATCH;
    Error error;
    Status status;

    await_room(caller);
    if (caller->is_gone) {
        return;
    }
    if (!is_statement || caller->state != CALLER_READY) {
        status = greeting_answer(caller, frame, &error);
    } else if (caller->worker->is_draining) {
        /* Drivers take this to mean that it was not run, and send it elsewhere. */
        error_set(&error, "this proxy is stopping");
        status = error_give_code(&error, SERVER_BOOTSTRAPPING);
    } else {
        size_t size;

        status = exchange_start(caller, frame, &size, &error);
        if (status == STATUS_OK) {
            caller->exchange_count++;
            caller->request_bytes += size;
            caller->worker->exchange_count++;
        }
    }
    if (status != STATUS_OK) {
        caller_answer_failure(caller, frame.stream, status, &error);
    }
}

typedef struct Inbox {
    Buffer bytes;
    size_t to_discard; /* of a request that was too large */
    Millis login_deadline;
} Inbox;

/* Drivers look for these words. The Go driver reads them only in a frame of its own version. */
static Status refuse_version(Caller *caller, Bytes header, Error *error)
{
    enum { DIRECTION_BIT = 0x80, FIRST_WITH_WIDE_STREAMS = 3 };
    int version = header.data[0] & ~DIRECTION_BIT;
    int16_t stream = 0;

    if (version >= FIRST_WITH_WIDE_STREAMS) {
        stream = frame_read_header(header.data).stream;
    }
    error_set(error, "Invalid or unsupported protocol version (%d); supported versions are (4/v4)",
              version);
    caller_answer_failure(caller, stream, error_give_code(error, SERVER_PROTOCOL), error);
    if (version >= FIRST_WITH_WIDE_STREAMS) {
        caller->outbox.data[caller->answer_start] = (uint8_t)(version | DIRECTION_BIT);
    }
    return STATUS_FAILED;
}

static Status refuse_size(Caller *caller, Frame frame, size_t largest, Error *error)
{
    Status status =
        MISUSE(error, "Request is too big: length %zu exceeds maximum allowed length %zu",
               frame.body.size, largest);

    caller_answer_failure(caller, frame.stream, status, error);
    return caller->state == CALLER_READY && frame.body.size <= FRAME_MAX_BODY ? STATUS_OK : status;
}

static Status take_frames(Caller *caller, Inbox *inbox, Error *error)
{
    Reader rest = reader_of(buffer_bytes(&inbox->bytes));

    for (;;) {
        inbox->to_discard -= reader_take(&rest, MIN_OF(inbox->to_discard, rest.rest.size)).size;
        if (rest.rest.size < FRAME_HEADER_SIZE) {
            break;
        }

        Frame frame = frame_read_header(rest.rest.data);
        size_t largest = caller->state == CALLER_READY ? LARGEST_REQUEST : LARGEST_GREETING;

        if (frame.version != FRAME_REQUEST) {
            return refuse_version(caller, rest.rest, error);
        }
        if (frame.body.size > largest) {
            TRY(refuse_size(caller, frame, largest, error));
            inbox->to_discard = FRAME_HEADER_SIZE + frame.body.size;
        } else if (rest.rest.size - FRAME_HEADER_SIZE >= frame.body.size) {
            reader_take(&rest, FRAME_HEADER_SIZE);
            frame.body = reader_take(&rest, frame.body.size);
            take_frame(caller, frame);
        } else {
            break;
        }
    }
    buffer_drop_front(&inbox->bytes, inbox->bytes.size - rest.rest.size);
    return STATUS_OK;
}

static Status receive(Caller *caller, Inbox *inbox, Error *error)
{
    Buffer *bytes = &inbox->bytes;
    Millis deadline = bytes->size > 0 ? clock_after(STALL_TIME) : MILLIS_FOREVER;
    size_t received;

    if (bytes->size == 0 && bytes->capacity > LARGEST_IDLE_BUFFER) {
        buffer_destroy(bytes);
    }

    uint8_t *room = buffer_reserve(bytes, READ_SIZE);

    TRY(socket_read(caller->socket, room, bytes->capacity - bytes->size,
                    caller->state == CALLER_READY ? deadline : inbox->login_deadline, &received,
                    error));
    bytes->size += received;
    return take_frames(caller, inbox, error);
}

static void serve(void *argument)
{
    Caller *caller = argument;
    Worker *worker = caller->worker;
    Inbox inbox = {.login_deadline = clock_after(LOGIN_TIME)};
    Error unused;

    while (!caller->is_gone && receive(caller, &inbox, &unused) == STATUS_OK) {
    }
    buffer_destroy(&inbox.bytes);
    caller->is_gone |= !worker->is_draining;
    while (caller->exchange_count > 0 || caller->is_writing) {
        signal_await(&caller->eased, MILLIS_FOREVER);
    }

    LIST_REMOVE(caller, in_worker);
    signal_wake(&worker->caller_left);
    link_release(caller->link);
    socket_free(caller->socket);
    buffer_destroy(&caller->outbox);
    free(caller);
}

void caller_start(Worker *worker, int descriptor)
{
    Caller *caller = memory_new(1, sizeof *caller);

    *caller = (Caller){worker, socket_adopt(descriptor, worker->post->tls)};
    caller->window = NARROWEST_WINDOW;
    LIST_INSERT_HEAD(&worker->callers, caller, in_worker);
    fiber_start(serve, caller);
}
