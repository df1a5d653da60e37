#include "proxy/request.h"

#include "proxy/server/startup.h"
#include "proxy/statements/dispatch.h"
#include "proxy/statements/plan.h"
#include "runtime/metrics.h"

enum { MOST_IDLE = 128, LARGEST_IDLE_MEMORY = 256 * KIB };

static void request_free(ProxyRequest *request)
{
    arena_destroy(&request->arena);
    arena_destroy(&request->scratch);
    buffer_destroy(&request->rows);
    free(request);
}

void requests_free_idle(Worker *worker)
{
    while (worker->idle_requests != NULL) {
        ProxyRequest *request = worker->idle_requests;

        worker->idle_requests = request->next_idle;
        request_free(request);
    }
}

static void retire(ProxyRequest *request)
{
    Worker *worker = request->worker;
    size_t memory =
        arena_size(&request->arena) + arena_size(&request->scratch) + request->rows.capacity;

    if (worker->idle_count == MOST_IDLE || memory > LARGEST_IDLE_MEMORY) {
        request_free(request);
        return;
    }
    arena_rewind(&request->arena);
    arena_rewind(&request->scratch);
    request->rows.size = 0;
    request->next_idle = worker->idle_requests;
    worker->idle_requests = request;
    worker->idle_count++;
}

void request_start_over(ProxyRequest *request)
{
    for (size_t i = 0; i < request->part_count; i++) {
        if (request->parts[i].statement != NULL) {
            prepared_statement_release(request->parts[i].statement);
        }
    }
    snapshot_release(request->snapshot);
    request->snapshot = NULL;
    request->part_count = 0;
}

static void note_failure(const ProxyRequest *request, Status status, const Error *error)
{
    bool is_denial = error_is_denial(error);

    if (is_denial || (status != STATUS_MISUSE && !server_blames_request(error_code(error)))) {
        metrics_count(METRIC_CQL_FAILURES);
    }
    for (size_t i = 0; is_denial && i < request->part_count; i++) {
        const Plan *plan = request->parts[i].plan;

        for (size_t j = 0; plan != NULL && j < plan->table_count; j++) {
            plan->tables[j]->has_rights = false;
        }
    }
}

static void run(void *argument)
{
    ProxyRequest *request = argument;
    Error error;
    int64_t began = clock_wall_micros();
    Status status = dispatch_request(request, &error);

    metrics_observe(HISTOGRAM_CQL_MICROS, clock_wall_micros() - began);
    if (status != STATUS_OK) {
        note_failure(request, status, &error);
        client_answer_failure(request->client, request->frame.stream, status, &error);
    }
    request_start_over(request);
    backend_release(request->backend);
    client_end_request(request->client, request->frame.body.size);
    retire(request);
}

Status request_start(Client *client, Frame frame, size_t *size, Error *error)
{
    Worker *worker = client->worker;
    ProxyRequest *request = worker->idle_requests;

    if (request != NULL) {
        worker->idle_requests = request->next_idle;
        worker->idle_count--;
    } else {
        request = memory_new(1, sizeof *request);
        request->worker = worker;
    }
    if (startup_unpack(client, &frame, &request->arena, error) != STATUS_OK) {
        retire(request);
        return STATUS_FAILED;
    }
    request->client = client;
    request->backend = backend_hold(client->backend);
    request->frame = frame;
    *size = frame.body.size;
    fiber_start(run, request);
    return STATUS_OK;
}

static Bytes marker_name(const Part *part, size_t index)
{
    const char *name = part->plan->script.marker_names[index];

    if (part->statement != NULL && index < part->statement->description.markers.count) {
        return part->statement->description.markers.columns[index].name;
    }
    return bytes_of_string(name != NULL ? name : "?");
}

Status request_bind(ProxyRequest *request, const Part *part, size_t marker_count,
                    const Cell **values, Error *error)
{
    const BoundStatement *bound_statement = part->bound_statement;

    *values = bound_statement->values;
    if (bound_statement->names == NULL) {
        return bound_statement->value_count == marker_count
                   ? STATUS_OK
                   : MISUSE(error, "there were %zu markers(?) in CQL but %zu bound variables",
                            marker_count, bound_statement->value_count);
    }

    Cell *ordered = ARENA_ARRAY(&request->arena, Cell, marker_count);

    for (size_t i = 0; i < marker_count; i++) {
        Bytes name = marker_name(part, i);
        size_t given = 0;

        while (given < bound_statement->value_count &&
               !bytes_equal(bound_statement->names[given], name)) {
            given++;
        }
        if (given == bound_statement->value_count) {
            return MISUSE(error, "no value is given for the marker %.*s", BYTES_ARGS(name));
        }
        ordered[i] = bound_statement->values[given];
        fiber_share();
    }
    *values = ordered;
    return STATUS_OK;
}

void request_answer_void(ProxyRequest *request)
{
    buffer_add_integer(client_begin_answer(request->client), sizeof(int32_t), RESULT_VOID);
    client_end_answer(request->client, request->frame.stream, OPCODE_RESULT, 0);
}

void request_answer_rows(ProxyRequest *request, const Metadata *columns, size_t count,
                         Cell paging_state)
{
    bool skips = request->body.skips_metadata;
    bool has_more = cell_has_value(paging_state);
    Buffer *out = client_begin_answer(request->client);

    buffer_add_integer(out, sizeof(int32_t), RESULT_ROWS);
    buffer_add_integer(out, sizeof(int32_t),
                       columns->flags | (skips ? ROWS_NO_METADATA : 0) |
                           (has_more ? ROWS_MORE_PAGES : 0));
    buffer_add_integer(out, sizeof(int32_t), columns->count);
    if (has_more) {
        cell_write(out, paging_state);
    }
    buffer_add(out, skips ? (Bytes){0} : columns->specs);
    buffer_add_integer(out, sizeof(int32_t), count);
    buffer_add(out, buffer_bytes(&request->rows));
    client_end_answer(request->client, request->frame.stream, OPCODE_RESULT, 0);
}

void request_answer_reply(ProxyRequest *request, const Reply *reply)
{
    Frame answer = reply->frame;

    answer.stream = request->frame.stream;
    client_answer(request->client, answer);
}

void request_answer_unprepared(ProxyRequest *request, Bytes id)
{
    Buffer *out = client_begin_answer(request->client);

    buffer_add_integer(out, sizeof(int32_t), SERVER_UNPREPARED);
    frame_add_string(out, bytes_of_string("Prepared query not found: prepare it again"));
    frame_add_string(out, id);
    client_end_answer(request->client, request->frame.stream, OPCODE_ERROR, 0);
}
