#include "http/call.h"

#include "cql/protocol/reply.h"
#include "http/json.h"
#include "runtime/byte_reader.h"
#include "runtime/utf8.h"

enum { SENT_WITH_HEAD = 32 * KIB };

static const char default_headers[] =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Content-Security-Policy: default-src 'self'; img-src 'self' data:; frame-ancestors 'none'\r\n";

void call_set(Call *call, const char *name, json_t *value)
{
    if (call->document == NULL) {
        call->document = memory_check(json_object());
    }
    json_object_set_new(call->document, name, memory_check(value));
}

json_t *call_add_list(Call *call, const char *name)
{
    json_t *list = json_array();

    call_set(call, name, list);
    return list;
}

void call_set_warning(Call *call)
{
    if (call->warning != NULL) {
        call_set(call, "warning", json_of_text(call->warning));
    }
}

static void add_head(Call *call, Buffer *out)
{
    const HttpRequest *request = &call->request;

    call->status = call->status != 0 ? call->status : HTTP_CODE_OK;
    call->connection->is_ending |=
        !request->keeps_alive || request->arrival != ARRIVAL_WHOLE || call->worker->is_draining;

    buffer_printf(out, "HTTP/1.1 %d %s\r\nConnection: %s\r\n", call->status,
                  http_code_text(call->status),
                  call->connection->is_ending ? "close" : "keep-alive");
    if (call->type != NULL) {
        buffer_printf(out, "Content-Type: %s\r\n", call->type);
    }
    buffer_add_string(out, default_headers);
    buffer_add(out, buffer_bytes(&call->headers));
}

static Status send_and_destroy(Call *call, Buffer *out, Error *error)
{
    Status status = http_connection_send(call->connection, buffer_bytes(out), error);

    buffer_destroy(out);
    call->body.size = 0;
    return status;
}

Status call_stream(Call *call, Error *error)
{
    Buffer out = {0};

    if (!call->is_streaming) {
        add_head(call, &out);
        buffer_add_string(&out, "Transfer-Encoding: chunked\r\n\r\n");
        call->is_streaming = true;
    }
    if (call->body.size > 0) {
        buffer_printf(&out, "%zx\r\n", call->body.size);
        buffer_add(&out, buffer_bytes(&call->body));
        buffer_add_string(&out, "\r\n");
    }
    return send_and_destroy(call, &out, error);
}

static int status_of(const Call *call, Status outcome, const Error *failure)
{
    if (call->request.refusal != 0) {
        return call->request.refusal;
    }
    if (call->status >= HTTP_CODE_BAD_REQUEST) {
        return call->status;
    }
    if (call->admin.failure != FAILURE_OTHER) {
        return call->admin.failure == FAILURE_NOT_FOUND ? HTTP_CODE_NOT_FOUND
                                                        : HTTP_CODE_BAD_REQUEST;
    }
    switch (outcome) {
    case STATUS_MISUSE:
        return HTTP_CODE_BAD_REQUEST;
    case STATUS_CONFLICT:
        return HTTP_CODE_CONFLICT;
    case STATUS_WAIT:
        return HTTP_CODE_SERVICE_UNAVAILABLE;
    default:
        return error_code(failure) == SERVER_INVALID ? HTTP_CODE_CONFLICT
                                                     : HTTP_CODE_INTERNAL_SERVER_ERROR;
    }
}

static void describe_problem(Call *call, Status outcome, const Error *failure)
{
    call->status = status_of(call, outcome, failure);
    call->type = "application/problem+json";
    json_decref(call->document);
    call->document = JSON_OBJECT(
        {"type", json_string("about:blank")}, {"title", json_string(http_code_text(call->status))},
        {"status", json_integer(call->status)}, {"detail", json_of_text(failure->message)});
    if (call->status == HTTP_CODE_SERVICE_UNAVAILABLE) {
        buffer_add_string(&call->headers, "Retry-After: 1\r\n");
    }
}

static int add_text(const char *text, size_t size, void *body)
{
    buffer_add(body, bytes_of(text, size));
    return 0;
}

static void print_document(Call *call)
{
    if (call->document != NULL) {
        call->type = call->type != NULL ? call->type : "application/json";
        buffer_destroy(&call->body);
        json_dump_callback(call->document, add_text, &call->body,
                           JSON_COMPACT | JSON_REAL_PRECISION(6));
        buffer_add_byte(&call->body, '\n');
        json_decref(call->document);
        call->document = NULL;
    }
}

/* Only a GET is refused here: a request that has changed something must get its answer. */
Status call_hold_answer(Call *call, Error *error)
{
    if (call->is_streaming || strcmp(call->request.method, "GET") != 0) {
        return STATUS_OK;
    }
    print_document(call);
    return http_connection_hold_answer(call->connection, call->body.size, error);
}

/* Sends the head together with the start of the body, and then the rest without copying it. */
static Status send_whole(Call *call, Error *error)
{
    bool is_head = call->request.method != NULL && strcmp(call->request.method, "HEAD") == 0;
    Buffer out = {0};

    print_document(call);
    add_head(call, &out);
    buffer_printf(&out, "Content-Length: %zu\r\n\r\n", call->body.size);

    Reader body = reader_of(is_head ? (Bytes){0} : buffer_bytes(&call->body));

    buffer_add(&out, reader_take(&body, MIN_OF(body.rest.size, SENT_WITH_HEAD)));
    TRY(send_and_destroy(call, &out, error));
    return http_connection_send(call->connection, body.rest, error);
}

static Status end_stream(Call *call, Error *error)
{
    TRY(call_stream(call, error));
    return http_connection_send(call->connection, bytes_of_string("0\r\n\r\n"), error);
}

void call_finish(Call *call, Status outcome, const Error *failure)
{
    Error unused;

    if (outcome != STATUS_OK) {
        describe_problem(call, outcome, failure);
    }
    if (call->is_streaming && outcome != STATUS_OK) {
        call->connection->is_ending = true;
        return;
    }
    /* If the client has gone, there is nobody to report that to. */
    status_ignore(call->is_streaming ? end_stream(call, &unused) : send_whole(call, &unused));
}

Status call_open_table(Call *call, const char *typed, Error *error)
{
    HttpWorker *worker = call->worker;
    const char *name;

    TRY(table_cache_find(&worker->table_cache, typed, &call->arena, &name, error));
    if (name == NULL) {
        TRY(process_read_state(&worker->process, error));
        TRY(table_cache_find(&worker->table_cache, typed, &call->arena, &name, error));
    }
    if (name == NULL) {
        return REFUSE(call, NOT_FOUND, error, "there is no table %s: /v1/tables has the full names",
                      utf8_excerpt(bytes_of_string(typed)).text);
    }
    if (call->table != NULL) {
        table_cache_release(call->table);
        call->table = NULL;
    }
    return table_cache_take(&worker->table_cache, name, &call->table, error);
}
