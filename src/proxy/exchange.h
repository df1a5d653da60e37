/* One request of a client's, from its frame to its answer. */
#ifndef PAIL_PROXY_EXCHANGE_H
#define PAIL_PROXY_EXCHANGE_H

#include "cql/request.h"
#include "proxy/caller.h"

/* A statement of the request, and how it is to be run. */
typedef struct Part {
    const Submission *submission;
    const Recipe *recipe;
    Memo *memo; /* NULL unless it is prepared */
} Part;

struct Exchange {
    Worker *worker;
    Caller *caller;
    Link *link; /* the caller's, when the request came */
    Millis began;
    Frame frame;
    Request request;
    Atlas *atlas;
    Part *parts;
    size_t part_count;

    /* These are kept for the next exchange. */
    Arena arena;
    Arena scratch;
    Buffer rows;
    Exchange *next_idle;
};

/* Copies the frame, and answers it on a fiber of its own. `size` is for caller_end_exchange. */
Status exchange_start(Caller *caller, Frame frame, size_t *size, Error *error);
void exchanges_free_idle(Worker *worker);

/* Lets go of the atlas and the parts. */
void exchange_start_over(Exchange *exchange);

/* One value for each of the part's markers. */
Status exchange_bind(Exchange *exchange, const Part *part, size_t marker_count, const Cell **values,
                     Error *error);

/* An exchange that succeeds gives exactly one answer. */
void exchange_answer_void(Exchange *exchange);
void exchange_answer_rows(Exchange *exchange, const Metadata *columns, size_t count,
                          Cell paging_state);
void exchange_answer_reply(Exchange *exchange, const Reply *reply);
void exchange_answer_unprepared(Exchange *exchange, Bytes id);

#endif
