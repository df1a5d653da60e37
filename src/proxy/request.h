/* One request of a client's, from its frame to its answer. */
#ifndef PAIL_PROXY_REQUEST_H
#define PAIL_PROXY_REQUEST_H

#include "cql/protocol/request_body.h"
#include "proxy/client.h"

/* A statement of the request, and how it is to be run. */
typedef struct Part {
    const BoundStatement *bound_statement;
    const Plan *plan;
    PreparedStatement *statement; /* NULL unless it is prepared */
} Part;

struct ProxyRequest {
    Worker *worker;
    Client *client;
    Backend *backend; /* the caller's, when the request came */
    Millis began;
    Frame frame;
    RequestBody body;
    SchemaSnapshot *snapshot;
    Part *parts;
    size_t part_count;

    /* These are kept for the next request. */
    Arena arena;
    Arena scratch;
    Buffer rows;
    ProxyRequest *next_idle;
};

/* Copies the frame, and answers it on a fiber of its own. `size` is for client_end_request. */
Status request_start(Client *client, Frame frame, size_t *size, Error *error);
void requests_free_idle(Worker *worker);

/* Lets go of the schema snapshot and the parts. */
void request_start_over(ProxyRequest *request);

/* One value for each of the part's markers. */
Status request_bind(ProxyRequest *request, const Part *part, size_t marker_count,
                    const Cell **values, Error *error);

/* A request that succeeds gives exactly one answer. */
void request_answer_void(ProxyRequest *request);
void request_answer_rows(ProxyRequest *request, const Metadata *columns, size_t count,
                         Cell paging_state);
void request_answer_reply(ProxyRequest *request, const Reply *reply);
void request_answer_unprepared(ProxyRequest *request, Bytes id);

#endif
