/* A request is admitted by its head alone, so a stranger's body is never taken in. */
#include "http/routes.h"

#include "control/audit_log.h"
#include "http/access.h"
#include "http/handlers/handlers.h"
#include "http/json.h"
#include "runtime/metrics.h"
#include "runtime/utf8.h"

/* Which limited tokens may call. */
typedef enum Reach { REACH_STORE, REACH_TABLE, REACH_TENANT } Reach;

typedef struct Endpoint {
    const char *method;
    const char *pattern;
    Handler *handle;
    Role role;
    Reach reach;
    const char *parameters;
} Endpoint;

#define TABLE "/v1/tables/{table}"
#define SELECTION "tenant from to ref "
#define SETTINGS "ref_column width target_rows target_bytes "
#define MOVING "max_rate shadow "

static const Endpoint endpoints[] = {
    {"GET", TABLE "/events", events_list, ROLE_READ, REACH_TENANT, SELECTION "order limit cursor"},
    {"GET", TABLE "/latest", events_latest, ROLE_READ, REACH_TENANT,
     SELECTION "order limit cursor"},
    {"POST", TABLE "/events", ingest_events, ROLE_WRITE, REACH_TENANT, "ttl timestamp"},
    {"DELETE", TABLE "/events", events_erase, ROLE_ADMIN, REACH_TABLE, SELECTION "dry_run"},
    {"GET", TABLE "/export", events_export, ROLE_READ, REACH_TENANT,
     SELECTION "order format spreadsheet_safe"},

    {"GET", "/v1/tables", tables_list, ROLE_READ, REACH_TENANT, ""},
    {"POST", "/v1/tables", tables_create, ROLE_ADMIN, REACH_STORE,
     SETTINGS "cql adopt time_unit time_epoch time_shift time_divisor acknowledge"},
    {"GET", TABLE, tables_show, ROLE_READ, REACH_TENANT, ""},
    {"PATCH", TABLE, tables_change, ROLE_ADMIN, REACH_TABLE, SETTINGS},
    {"DELETE", TABLE, tables_drop, ROLE_ADMIN, REACH_TABLE, "keep_origin drop_origin"},

    {"GET", TABLE "/tenants", layouts_tenants, ROLE_READ, REACH_TABLE, ""},
    {"GET", TABLE "/partitions", layouts_partitions, ROLE_READ, REACH_TABLE, "tenant"},
    {"GET", TABLE "/buckets", layouts_buckets, ROLE_READ, REACH_TABLE, "tenant to"},
    {"GET", TABLE "/widths", layouts_widths, ROLE_READ, REACH_TABLE, "tenant"},

    {"PUT", TABLE "/widths", changes_width, ROLE_ADMIN, REACH_TABLE,
     MOVING "keep tenant width shards from to unpin"},
    {"POST", TABLE "/split", changes_split, ROLE_ADMIN, REACH_TABLE,
     MOVING "keep tenant bucket part strategy shards"},
    {"POST", TABLE "/migrate", changes_migrate, ROLE_ADMIN, REACH_TABLE,
     MOVING "tenant all wide from to acknowledge"},
    {"POST", TABLE "/release", changes_release, ROLE_ADMIN, REACH_STORE,
     MOVING "keep into acknowledge"},

    {"GET", TABLE "/overview", autopilot_overview, ROLE_READ, REACH_TABLE, ""},
    {"GET", TABLE "/decisions", autopilot_decisions, ROLE_READ, REACH_TABLE, "limit"},
    {"POST", TABLE "/cases/{id}/apply", autopilot_apply_case, ROLE_ADMIN, REACH_TABLE,
     "acknowledge"},
    {"GET", TABLE "/advice", autopilot_advise, ROLE_READ, REACH_TABLE, "tenant scan"},
    {"POST", TABLE "/advice/apply", autopilot_apply, ROLE_ADMIN, REACH_TABLE, "tenant scan"},

    {"GET", "/v1/moves", moves_list, ROLE_READ, REACH_TABLE, "table limit"},
    {"GET", "/v1/moves/{id}", moves_show, ROLE_READ, REACH_TABLE, ""},
    {"PATCH", "/v1/moves/{id}", moves_rate, ROLE_ADMIN, REACH_TABLE, "max_rate"},
    {"POST", "/v1/moves/{id}/{action}", moves_act, ROLE_ADMIN, REACH_TABLE, "target_wins"},

    {"GET", "/v1/me", operations_me, ROLE_READ, REACH_TENANT, ""},
    {"GET", "/v1/status", operations_status, ROLE_READ, REACH_TABLE, ""},
    {"GET", "/v1/audit", operations_audit, ROLE_ADMIN, REACH_STORE, "limit to"},
    {"GET", "/metrics", operations_metrics, ROLE_READ, REACH_STORE, ""},

    /* These pass over any query. */
    {"GET", "/healthz", operations_health},
    {"GET", "/readyz", operations_readiness},
    {"GET", "/v1/openapi.json", pages_openapi},
    {"GET", "/assets/{name}", pages_asset},
    {"GET", "/", pages_index},
};

/* What a path has in the places of its pattern's braces. */
typedef struct Captures {
    Bytes names[2];
    Bytes values[2];
    size_t count;
} Captures;

static bool match(const char *pattern, const char *path, Captures *captures)
{
    captures->count = 0;
    while (*pattern != '\0') {
        size_t value_size = *pattern == '{' ? strcspn(path, "/") : 0;

        if (value_size > 0) {
            size_t name_size = strcspn(pattern + 1, "}");

            captures->names[captures->count] = bytes_of(pattern + 1, name_size);
            captures->values[captures->count++] = bytes_of(path, value_size);
            pattern += name_size + strlen("{}");
            path += value_size;
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return *path == '\0';
}

/* A browser's question, before it lets a page elsewhere call. */
static Status answer_preflight(Call *call, Error *error)
{
    (void)error;
    buffer_add_string(
        &call->headers,
        "Access-Control-Allow-Methods: GET, POST, PUT, PATCH, DELETE\r\n"
        "Access-Control-Allow-Headers: Authorization, Content-Type, Idempotency-Key\r\n"
        "Access-Control-Max-Age: 600\r\n");
    return STATUS_OK;
}

static Status find_endpoint(Call *call, const Endpoint **found, Captures *captures, Error *error)
{
    static const Endpoint preflight = {"OPTIONS", "*", answer_preflight};
    const char *method = call->request.method;
    const char *others = NULL;

    if (strcmp(method, preflight.method) == 0) {
        *found = &preflight;
        return STATUS_OK;
    }
    for (size_t i = 0; i < COUNT_OF(endpoints); i++) {
        const Endpoint *endpoint = &endpoints[i];

        if (!match(endpoint->pattern, call->request.path, captures)) {
            continue;
        }
        if (strcmp(method, endpoint->method) == 0 ||
            (endpoint->role == ROLE_NONE && strcmp(method, "HEAD") == 0)) {
            *found = endpoint;
            return STATUS_OK;
        }
        others = others == NULL ? endpoint->method
                                : arena_printf(&call->arena, "%s, %s", others, endpoint->method);
    }
    if (others == NULL) {
        return REFUSE(call, NOT_FOUND, error, "there is no such path: /v1/openapi.json lists them");
    }
    buffer_printf(&call->headers, "Allow: %s\r\n", others);
    return REFUSE(call, METHOD_NOT_ALLOWED, error, "this path takes %s", others);
}

static Status admit(Call *call, const Endpoint *endpoint, Error *error)
{
    const Bearer *bearer = &call->bearer;
    const char *encoding = call->request.headers[HEADER_ENCODING];

    TRY(access_check_page(call, endpoint->role == ROLE_NONE, error));
    TRY(access_identify(call, endpoint->role, error));
    if (bearer->tenant_count > 0 && endpoint->reach < REACH_TENANT) {
        return REFUSE(call, FORBIDDEN, error, "the token is limited to one tenant's events");
    }
    if (bearer->table != NULL && endpoint->reach < REACH_TABLE) {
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
        Parameter captured = {arena_string(&call->arena, captures->names[i])};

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
                                        : call->status == HTTP_STATUS_NOT_FOUND &&
                                              !access_allows_table(&call->bearer, typed);

    if (is_other) {
        return REFUSE(call, FORBIDDEN, error,
                      "the token is limited to the table whose full name is %s",
                      call->bearer.table);
    }
    if (call->status == HTTP_STATUS_NOT_FOUND && endpoint->handle == tables_drop &&
        tables_is_unfinished(call)) {
        call->status = 0;
        return STATUS_OK;
    }
    return status;
}

/* A reference may be a person's, so it stays out of the record. */
static const char *describe_act(Call *call)
{
    Buffer text = {0};

    buffer_printf(&text, "%s ", call->request.method);
    utf8_add_printable(&text, bytes_of_string(call->request.path));
    for (size_t i = 0; i < call->parameters.count; i++) {
        Parameter given = call->parameters.items[i];

        buffer_printf(&text, " %s=", given.name);
        if (strcmp(given.name, "cql") == 0) {
            audit_log_add_value(&text,
                                bytes_trim(bytes_of(given.value, strcspn(given.value, "("))));
        } else if (strcmp(given.name, "ref") == 0) {
            buffer_add_string(&text, "(withheld)");
        } else {
            audit_log_add_value(&text, bytes_of_string(given.value));
        }
    }
    return buffer_finish_string(&text, &call->arena);
}

static Status handle(Call *call, const Endpoint *endpoint, const Captures *captures, Error *error)
{
    Store *store = call->worker->store;
    bool is_dry = false;
    AuditEntry audit_entry = {0};

    TRY(read_parameters(call, endpoint, error));
    TRY(parameter_flag(&call->parameters, "dry_run", &is_dry, error));
    if (is_administrative(endpoint) && !is_dry) {
        audit_entry = (AuditEntry){call->bearer.name, "http", describe_act(call)};
    }
    TRY(add_captures(call, captures, error));
    TRY(open_table(call, endpoint, error));
    if (audit_entry.what != NULL) {
        TRY(audit_log_begin(store, &audit_entry, error));
    }

    Status status = endpoint->handle(call, error);

    audit_log_end(store, &audit_entry, status == STATUS_OK);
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
    TRY(find_endpoint(call, endpoint, &captures, error));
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

/* The log gets the pattern, and no cause but a wait's: a path or a cause may hold a value. */
static void report(const Call *call, const Endpoint *endpoint, Status outcome, const Error *failure)
{
    bool has_failed = call->status >= HTTP_STATUS_INTERNAL_SERVER_ERROR;
    bool is_cut_off = call->is_streaming && outcome != STATUS_OK;

    if (has_failed) {
        metrics_count(METRIC_HTTP_FAILURES);
    }
    if (endpoint != NULL && (has_failed || is_cut_off || is_administrative(endpoint))) {
        log_write(
            has_failed ? LEVEL_ERROR : LEVEL_INFO, "request",
            outcome == STATUS_WAIT || (is_cut_off && !has_failed)
                ? failure->message
                : http_status_str((enum http_status)call->status),
            JSON_OBJECT({"method", json_string(endpoint->method)},
                        {"route", json_string(endpoint->pattern)},
                        {"table", json_of_text(call->table != NULL ? call->table->name : NULL)},
                        {"who", json_of_text(call->bearer.name)},
                        {"status", json_integer(call->status)}));
    }
}

void routes_answer(HttpConnection *connection)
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
