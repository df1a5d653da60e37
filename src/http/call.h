/* A Call is one HTTP request, and the answer that its handler builds. */
#ifndef PAIL_HTTP_CALL_H
#define PAIL_HTTP_CALL_H

#include "admin/admin.h"
#include "http/http_connection.h"
#include "http/parameters.h"

#include <jansson.h>

typedef struct Call {
    HttpWorker *worker;
    HttpConnection *connection;
    Arena arena;
    HttpRequest request;
    Bearer bearer;
    Parameters parameters;  /* also those of the path, named as in its pattern */
    Table *table;           /* that the path names; it is released when the call ends */
    const Cell *own_tenant; /* the one that the token is limited to; set by access.c */
    bool is_dry_run;
    bool is_acknowledged;
    Admin admin;
    const char *warning; /* the action's warnings, one on each line; or NULL */

    int status; /* 0 leaves it to the handler's result */
    Buffer headers;
    /* The answer is the document, or else the body with its type. */
    json_t *document;
    const char *type;
    Buffer body;
    bool is_streaming;
} Call;

/* Fails the call with this status code. */
#define REFUSE(call, code, error, ...)                                                             \
    ((call)->status = HTTP_CODE_##code, MISUSE(error, __VA_ARGS__))

/* These add a member to the answer's document, which owns it. The second adds an empty array. */
void call_set(Call *call, const char *name, json_t *value);
json_t *call_add_list(Call *call, const char *name);

/* Adds `warning` to the document, if the action gave any. */
void call_set_warning(Call *call);

/* Reserves memory for a finished answer. Fails if slow clients hold too much already. */
Status call_hold_answer(Call *call, Error *error);

/* The functions below may yield. This one sends the body so far as a chunk. */
Status call_stream(Call *call, Error *error);

/* Sends the rest of the answer, or the error. A stream that failed lacks its last chunk. */
void call_finish(Call *call, Status outcome, const Error *failure);

/* Opens the table that a client names as the call's table, in place of any earlier one. */
Status call_open_table(Call *call, const char *typed, Error *error);

#endif
