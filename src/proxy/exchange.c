#include "proxy/exchange.h"

#include "proxy/dispatch.h"
#include "proxy/greeting.h"
#include "proxy/recipe.h"
#include "runtime/metrics.h"

enum { MOST_IDLE = 128, LARGEST_IDLE_MEMORY = 256 * KIB };

static void exchange_free(Exchange *exchange)
{
    arena_destroy(&exchange->arena);
    arena_destroy(&exchange->scratch);
    buffer_destroy(&exchange->rows);
    free(exchange);
}

void exchanges_free_idle(Worker *worker)
{
    while (worker->idle_exchanges != NULL) {
        Exchange *exchange = worker->idle_exchanges;

        worker->idle_exchanges = exchange->next_idle;
        exchange_free(exchange);
    }
}

static void retire(Exchange *exchange)
{
    Worker *worker = exchange->worker;
    size_t memory =
        arena_size(&exchange->arena) + arena_size(&exchange->scratch) + exchange->rows.capacity;

    if (worker->idle_count == MOST_IDLE || memory > LARGEST_IDLE_MEMORY) {
        exchange_free(exchange);
        return;
    }
    arena_rewind(&exchange->arena);
    arena_rewind(&exchange->scratch);
    exchange->rows.size = 0;
    exchange->next_idle = worker->idle_exchanges;
    worker->idle_exchanges = exchange;
    worker->idle_count++;
}

void exchange_start_over(Exchange *exchange)
{
    for (size_t i = 0; i < exchange->part_count; i++) {
        if (exchange->parts[i].memo != NULL) {
            memo_release(exchange->parts[i].memo);
        }
    }
    atlas_release(exchange->atlas);
    exchange->atlas = NULL;
    exchange->part_count = 0;
}

static void note_failure(const Exchange *exchange, Status status, const Error *error)
{
    bool is_denial = error_is_denial(error);

    if (is_denial || (status != STATUS_MISUSE && !server_blames_request(error_code(error)))) {
        metrics_count(METRIC_CQL_FAILURES);
    }
    for (size_t i = 0; is_denial && i < exchange->part_count; i++) {
        const Recipe *recipe = exchange->parts[i].recipe;

        for (size_t j = 0; recipe != NULL && j < recipe->table_count; j++) {
            recipe->tables[j]->has_rights = false;
        }
    }
}

static void run(void *argument)
{
    Exchange *exchange = argument;
    Error error;
    int64_t began = clock_wall_micros();
    Status status = dispatch_request(exchange, &error);

    metrics_observe(HISTOGRAM_CQL_MICROS, clock_wall_micros() - began);
    if (status != STATUS_OK) {
        note_failure(exchange, status, &error);
        caller_answer_failure(exchange->caller, exchange->frame.stream, status, &error);
    }
    exchange_start_over(exchange);
    link_release(exchange->link);
    caller_end_exchange(exchange->caller, exchange->frame.body.size);
    retire(exchange);
}

Status exchange_start(Caller *caller, Frame frame, size_t *size, Error *error)
{
    Worker *worker = caller->worker;
    Exchange *exchange = worker->idle_exchanges;

    if (exchange != NULL) {
        worker->idle_exchanges = exchange->next_idle;
        worker->idle_count--;
    } else {
        exchange = memory_new(1, sizeof *exchange);
        exchange->worker = worker;
    }
    if (greeting_unpack(caller, &frame, &exchange->arena, error) != STATUS_OK) {
        retire(exchange);
        return STATUS_FAILED;
    }
    exchange->caller = caller;
    exchange->link = link_hold(caller->link);
    exchange->frame = frame;
    *size = frame.body.size;
    fiber_start(run, exchange);
    return STATUS_OK;
}

static Bytes marker_name(const Part *part, size_t index)
{
    const char *name = part->recipe->script.marker_names[index];

    if (part->memo != NULL && index < part->memo->description.markers.count) {
        return part->memo->description.markers.columns[index].name;
    }
    return bytes_of_string(name != NULL ? name : "?");
}

Status exchange_bind(Exchange *exchange, const Part *part, size_t marker_count, const Cell **values,
                     Error *error)
{
    const Submission *submission = part->submission;

    *values = submission->values;
    if (submission->names == NULL) {
        return submission->value_count == marker_count
                   ? STATUS_OK
                   : MISUSE(error, "there were %zu markers(?) in CQL but %zu bound variables",
                            marker_count, submission->value_count);
    }

    Cell *ordered = ARENA_ARRAY(&exchange->arena, Cell, marker_count);

    for (size_t i = 0; i < marker_count; i++) {
        Bytes name = marker_name(part, i);
        size_t given = 0;

        while (given < submission->value_count && !bytes_equal(submission->names[given], name)) {
            given++;
        }
        if (given == submission->value_count) {
            return MISUSE(error, "no value is given for the marker %.*s", BYTES_ARGS(name));
        }
        ordered[i] = submission->values[given];
        fiber_share();
    }
    *values = ordered;
    return STATUS_OK;
}

void exchange_answer_void(Exchange *exchange)
{
    buffer_add_integer(caller_begin_answer(exchange->caller), sizeof(int32_t), RESULT_VOID);
    caller_end_answer(exchange->caller, exchange->frame.stream, OPCODE_RESULT, 0);
}

void exchange_answer_rows(Exchange *exchange, const Metadata *columns, size_t count,
                          Cell paging_state)
{
    bool skips = exchange->request.skips_metadata;
    bool has_more = cell_has_value(paging_state);
    Buffer *out = caller_begin_answer(exchange->caller);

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
    buffer_add(out, buffer_bytes(&exchange->rows));
    caller_end_answer(exchange->caller, exchange->frame.stream, OPCODE_RESULT, 0);
}

void exchange_answer_reply(Exchange *exchange, const Reply *reply)
{
    Frame answer = reply->frame;

    answer.stream = exchange->frame.stream;
    caller_answer(exchange->caller, answer);
}

void exchange_answer_unprepared(Exchange *exchange, Bytes id)
{
    Buffer *out = caller_begin_answer(exchange->caller);

    buffer_add_integer(out, sizeof(int32_t), SERVER_UNPREPARED);
    frame_add_string(out, bytes_of_string("Prepared query not found: prepare it again"));
    frame_add_string(out, id);
    caller_end_answer(exchange->caller, exchange->frame.stream, OPCODE_ERROR, 0);
}
