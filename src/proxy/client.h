/* A client's connection. */
#ifndef PAIL_PROXY_CLIENT_H
#define PAIL_PROXY_CLIENT_H

#include "cql/protocol/compression.h"
#include "proxy/worker.h"
#include "runtime/net/socket.h"

enum { LARGEST_REQUEST = 16 * MIB };

typedef enum ClientState { CLIENT_NEW, CLIENT_LOGGING_IN, CLIENT_READY } ClientState;
typedef enum EventKind { EVENT_TOPOLOGY = 1, EVENT_STATUS = 2, EVENT_SCHEMA = 4 } EventKind;

struct Client {
    Worker *worker;
    Socket *socket;
    ClientState state;
    Compression compression;
    Backend *backend; /* once it is ready */
    unsigned events;  /* the kinds that it has registered for */
    bool is_gone;

    /* The rest is client.c's own. */
    Buffer outbox;
    size_t answer_start;
    bool is_writing;
    size_t request_count;
    size_t request_bytes;
    size_t window;
    Signal eased;
    LIST_ENTRY(Client) in_worker;
    TAILQ_ENTRY(Client) in_queue;
};

/* Serves the connection on a fiber of its own, and closes it. */
void client_start(Worker *worker, int descriptor);

/* An answer's body is appended to what the first gives. Nothing may yield between the two. */
Buffer *client_begin_answer(Client *client);
void client_end_answer(Client *client, int16_t stream, Opcode opcode, uint8_t flags);

void client_answer(Client *client, Frame answer);

/* Keeps the database's code where the failure has one. Otherwise a misuse is Invalid. */
void client_answer_failure(Client *client, int16_t stream, Status status, const Error *error);

/* A caller lasts until each of its requests has said this. */
void client_end_request(Client *client, size_t request_size);

void clients_send_event(Worker *worker, EventKind kind, Bytes body);

/* Has each connection closed once its requests are answered, or at once. */
void clients_close(Worker *worker, bool at_once);

#endif
