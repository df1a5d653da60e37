/* A client's connection. */
#ifndef PAIL_PROXY_CALLER_H
#define PAIL_PROXY_CALLER_H

#include "cql/compression.h"
#include "proxy/worker.h"
#include "runtime/socket.h"

enum { LARGEST_REQUEST = 16 * MIB };

typedef enum CallerState { CALLER_NEW, CALLER_LOGGING_IN, CALLER_READY } CallerState;
typedef enum EventKind { EVENT_TOPOLOGY = 1, EVENT_STATUS = 2, EVENT_SCHEMA = 4 } EventKind;

struct Caller {
    Worker *worker;
    Socket *socket;
    CallerState state;
    Compression compression;
    Link *link;      /* once it is ready */
    unsigned events; /* the kinds that it has registered for */
    bool is_gone;

    /* The rest is caller.c's own. */
    Buffer outbox;
    size_t answer_start;
    bool is_writing;
    size_t exchange_count;
    size_t request_bytes;
    size_t window;
    Signal eased;
    LIST_ENTRY(Caller) in_worker;
    TAILQ_ENTRY(Caller) in_queue;
};

/* Serves the connection on a fiber of its own, and closes it. */
void caller_start(Worker *worker, int descriptor);

/* An answer's body is appended to what the first gives. Nothing may yield between the two. */
Buffer *caller_begin_answer(Caller *caller);
void caller_end_answer(Caller *caller, int16_t stream, Opcode opcode, uint8_t flags);

void caller_answer(Caller *caller, Frame answer);

/* Keeps the database's code where the failure has one. Otherwise a misuse is Invalid. */
void caller_answer_failure(Caller *caller, int16_t stream, Status status, const Error *error);

/* A caller lasts until each of its exchanges has said this. */
void caller_end_exchange(Caller *caller, size_t request_size);

void callers_tell(Worker *worker, EventKind kind, Bytes body);

/* Has each connection closed once its requests are answered, or at once. */
void callers_dismiss(Worker *worker, bool at_once);

#endif
