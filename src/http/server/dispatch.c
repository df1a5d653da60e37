#include "http/server/dispatch.h"

#include "catalog/table_cache.h"
#include "http/access.h"
#include "http/json.h"
#include "http/server/routes.h"
#include "runtime/metrics.h"
#include "runtime/utf8.h"

static Status admit(Call *call, const Endpoint *endpoint, Error *error)
{
    const Bearer *bearer = &call->bearer;
    const char *encoding = call->request.headers[HEADER_ENCODING];

    TRY(access_check_page(call, endpoint->role == ROLE_NONE, error));
    TRY(access_identify(call, endpoint->role, error));
    if (bearer->tenant_count > 0 && endpoint->scope < SCOPE_TENANT) {
        return REFUSE(call, FORBIDDEN, error, "the token is limited to one tenant's events");
    }
    if (bearer->table != NULL && endpoint->scope < SCOPE_TABLE) {
        return REFUSE(call, FORBIDDEN, error, "the token is limited to one table");
    }
    if (call->request.has_body && endpoint->role < ROLE_WRITE) {
        return MISUSE(error, "this request takes no body");
    }
    if (encoding != NULL && strcasecmp(encoding, "identity") != 0) {
        return REFUSE(call, UNSUPPORTED_MEDIA_TYPE, error, "send the body uncompressed");
    }
    return STATUS_OK;
}

static Status receive_body(Call *call, Error *error)
{
    const char *expectation = call->request.headers[HEADER_EXPECT];

    if (expectation != NULL && strcasecmp(expectation, "100-continue") == 0) {
        TRY(http_connection_send(call->connection, bytes_of_string("HTTP/1.1 100 Continue\r\n\r\n"),
                                 error));
    }
    return http_connection_receive(call->connection, &call->request, ARRIVAL_WHOLE, error);
}

static bool is_administrative(const Endpoint *endpoint)
{
    return endpoint->role == ROLE_ADMIN && strcmp(endpoint->method, "GET") != 0;
}

static Status read_parameters(Call *call, const Endpoint *endpoint, Error *error)
{
    Parameters *parameters = &call->parameters;

    if (endpoint->role == ROLE_NONE) {
        return STATUS_OK;
    }
    TRY(parameters_add_query(parameters, call->request.query, error));
    if (is_administrative(endpoint)) {
        TRY(parameters_add_json(parameters, buffer_bytes(&call->request.body), error));
    }
    return parameters_check(parameters, endpoint->parameters, strcmp(endpoint->method, "GET") != 0,
                            error);
}

static Status add_captures(Call *call, const Captures *captures, Error *error)
{
    Parameters *parameters = &call->parameters;

    for (size_t i = 0; i < captures->count; i++) {
        Parameter captured = {arena_string(&call->arena, captures->names[i]), .is_from_path = true};

        TRY(parameters_decode(captures->values[i], false, &call->arena, &captured.value, error));
        ARENA_PUSH(&call->arena, parameters->items, parameters->count, captured);
    }
    return STATUS_OK;
}

/* A limited token is not told whether another table exists. */
static Status open_table(Call *call, const Endpoint *endpoint, Error *error)
{
    const char *typed = parameter_text(&call->parameters, "table");

    if (typed == NULL) {
        return STATUS_OK;
    }

    Status status = call_open_table(call, typed, error);
    bool is_other = status == STATUS_OK ? !access_allows_table(&call->bearer, call->table->name)
                                        : call->status == HTTP_CODE_NOT_FOUND &&
                                              !access_allows_table(&call->bearer, typed);

    if (is_other) {
        return REFUSE(call, FORBIDDEN, error,
                      "the token is limited to the table whose full name is %s",
                      call->bearer.table);
    }
    if (call->status == HTTP_CODE_NOT_FOUND && endpoint->handle == tables_drop &&
        tables_is_unfinished(call)) {
        call->status = 0;
        return STATUS_OK;
    }
    return status;
}

/* An answer has no room for a commentary, so only warnings are kept: see call_set_warning. */
static void keep_warning(void *context, MessageKind kind, const char *message)
{
    Call *call = context;

    if (kind == MESSAGE_WARNING) {
        call->warning = call->warning == NULL
                            ? message
                            : arena_printf(&call->arena, "%s\n%s", call->warning, message);
    }
}

/* A request that names what it destroys is its own consent. A side effect needs `acknowledge`. */
static Status confirm(void *context, Question question, Error *error)
{
    const Call *call = context;

    if (question.kind != QUESTION_SIDE_EFFECT || call->is_acknowledged) {
        return STATUS_OK;
    }
    if (question.hazards == NULL) {
        return CONFLICT(error, "this would %s: give acknowledge to go on", question.action);
    }
    return CONFLICT(error, "give acknowledge to go on in spite of what would break:\n%s",
                    question.hazards);
}

/* A reference may identify a person, so it stays out of the audit log. */
static AuditEntry describe_request(void *context)
{
    Call *call = context;
    Buffer text = {0};

    buffer_printf(&text, "%s ", call->request.method);
    utf8_add_printable(&text, bytes_of_string(call->request.path));
    for (size_t i = 0; i < call->parameters.count; i++) {
        Parameter given = call->parameters.items[i];
        Bytes value = bytes_of_string(strcmp(given.name, "ref") == 0 ? "(withheld)" : given.value);

        if (strcmp(given.name, "cql") == 0) {
            value = bytes_trim(bytes_of(given.value, strcspn(given.value, "(")));
        }
        if (!given.is_from_path) {
            buffer_printf(&text, " %s=", given.name);
            audit_log_add_value(&text, value);
        }
    }
    return (AuditEntry){call->bearer.name, "http", buffer_finish_string(&text, &call->arena)};
}

static Status open_table_for_action(void *context, const char *name, Table **table, Error *error)
{
    Call *call = context;

    TRY(call_open_table(call, name, error));
    *table = call->table;
    return STATUS_OK;
}

/* Connects the operator's actions (admin/) to an HTTP call, which is their context. */
static const AdminInterface http_admin_interface = {
    .tell = keep_warning,
    .confirm = confirm,
    .describe_request = describe_request,
    .open_table = open_table_for_action,
};

/* The audit record is begun here, so that it also lists the requests that a handler refuses. */
static Status handle(Call *call, const Endpoint *endpoint, const Captures *captures, Error *error)
{
    call->admin = admin_of(&http_admin_interface, call, &call->worker->process, &call->arena);
    TRY(read_parameters(call, endpoint, error));
    TRY(parameter_flag(&call->parameters, "dry_run", &call->is_dry_run, error));
    TRY(parameter_flag(&call->parameters, "acknowledge", &call->is_acknowledged, error));
    TRY(add_captures(call, captures, error));
    TRY(open_table(call, endpoint, error));
    if (is_administrative(endpoint) && !call->is_dry_run) {
        TRY(admin_begin_audit(&call->admin, error));
    }

    Status status = endpoint->handle(call, error);

    admin_finish(&call->admin, status);
    return status;
}

static Histogram histogram_of(const Endpoint *endpoint)
{
    if (endpoint->handle == events_list || endpoint->handle == events_latest) {
        return HISTOGRAM_HTTP_READ_MICROS;
    }
    return endpoint->handle == ingest_events ? HISTOGRAM_HTTP_WRITE_MICROS
                                             : HISTOGRAM_HTTP_OTHER_MICROS;
}

static Status run(Call *call, const Endpoint **endpoint, Error *error)
{
    Captures captures = {0};

    TRY(http_connection_receive(call->connection, &call->request, ARRIVAL_HEAD, error));
    if (!call->request.has_body) {
        TRY(http_connection_receive(call->connection, &call->request, ARRIVAL_WHOLE, error));
    }
    TRY(routes_find(call, endpoint, &captures, error));
    TRY(admit(call, *endpoint, error));
    if (call->request.has_body) {
        TRY(receive_body(call, error));
    }

    int64_t began = clock_wall_micros();
    Status status = handle(call, *endpoint, &captures, error);

    metrics_observe(histogram_of(*endpoint), clock_wall_micros() - began);
    TRY(status);
    return call_hold_answer(call, error);
}

/* Logs the route's pattern, and the error only of a wait: a path or an error may hold a value. */
static void report(const Call *call, const Endpoint *endpoint, Status outcome, const Error *failure)
{
    bool has_failed = call->status >= HTTP_CODE_INTERNAL_SERVER_ERROR;
    bool is_broken_stream = call->is_streaming && outcome != STATUS_OK;

    if (has_failed) {
        metrics_count(METRIC_HTTP_FAILURES);
    }
    if (endpoint != NULL && (has_failed || is_broken_stream || is_administrative(endpoint))) {
        log_write(
            has_failed ? LEVEL_ERROR : LEVEL_INFO, "request",
            outcome == STATUS_WAIT || (is_broken_stream && !has_failed)
                ? failure->message
                : http_code_text(call->status),
            JSON_OBJECT({"method", json_string(endpoint->method)},
                        {"route", json_string(endpoint->pattern)},
                        {"table", json_of_text(call->table != NULL ? call->table->name : NULL)},
                        {"who", json_of_text(call->bearer.name)},
                        {"status", json_integer(call->status)}));
    }
}

void http_dispatch(HttpConnection *connection)
{
    Call call = {connection->worker, connection, .parameters.arena = &call.arena};
    const Endpoint *endpoint = NULL;
    Error error;

    http_request_init(&call.request, &call.arena);

    Status outcome = run(&call, &endpoint, &error);

    call_finish(&call, outcome, &error);
    report(&call, endpoint, outcome, &error);

    if (call.table != NULL) {
        table_cache_release(call.table);
    }
    json_decref(call.document);
    buffer_destroy(&call.headers);
    buffer_destroy(&call.body);
    http_request_destroy(&call.request);
    arena_destroy(&call.arena);
}
