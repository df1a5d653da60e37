/*
 * A load generator that is light enough to leave the cores to what it measures.
 *
 *     load_bench ADDRESS TABLE insert|sweep|latest TENANTS CONNECTIONS DEPTH SECONDS [RATE]
 *
 * TENANTS is a name, or a number of shops. It prints the requests that succeeded, their median and
 * 99th percentile in microseconds, and the writes that timed out in the database. With a rate, a
 * request's time counts from when it was due. A sweep inserts one row for each shop, and ends.
 */
#include "cql/driver/handshake.h"
#include "cql/protocol/query.h"
#include "runtime/task.h"

#include <stdio.h>
#include <time.h>

enum { PAGE_ROWS = 50, PATIENCE = 60000, MOST_SAMPLES = 8 * MIB };

enum {
    AT_ADDRESS = 1,
    AT_TABLE,
    AT_MODE,
    AT_TENANTS,
    AT_CONNECTIONS,
    AT_DEPTH,
    AT_SECONDS,
    AT_RATE,
};

typedef struct Load {
    int word_count;
    char **words;
    Arena arena;
    bool inserts;
    uint64_t most_requests;
    long shop_count;
    Connection **connections;
    size_t connection_count;
    Bytes id;
    double interval; /* between requests; 0 for as fast as they are answered */
    double start;
    double end;
    uint64_t started_count;
    double *samples;
    size_t sample_count;
    size_t timeout_count;
    Status status;
} Load;

static double now_micros(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static long number_at(const Load *load, int index)
{
    return index < load->word_count ? strtol(load->words[index], NULL, 10) : 0;
}

static void add_request(const Load *load, uint64_t number, Buffer *body)
{
    enum { KEY_VALUES = 3, SCATTER = 7919 };
    static const char *const rest[] = {"person-0000001", "analytics", "granted",
                                       "web/checkout/banner"};
    char shop[32];
    char id[32];

    snprintf(shop, sizeof shop, "shop-%04d", (int)(number * SCATTER % MAX_OF(load->shop_count, 1)));
    frame_add_string(body, load->id);
    buffer_add_integer(body, 2, CONSISTENCY_LOCAL_QUORUM);
    buffer_add_byte(body, QUERY_VALUES | QUERY_SKIP_METADATA | QUERY_PAGE_SIZE | QUERY_TIMESTAMP);
    buffer_add_integer(body, 2, load->inserts ? KEY_VALUES + COUNT_OF(rest) : 1);
    cell_write(body, bytes_of_string(load->shop_count > 0 ? shop : load->words[AT_TENANTS]));
    if (load->inserts) {
        snprintf(id, sizeof id, "%016llx", (unsigned long long)number);
        buffer_add_integer(body, CELL_LENGTH_SIZE, sizeof(int64_t));
        buffer_add_integer(body, sizeof(int64_t),
                           (uint64_t)(clock_wall_micros() / MICROS_PER_MILLI));
        cell_write(body, bytes_of_string(id));
        for (size_t i = 0; i < COUNT_OF(rest); i++) {
            cell_write(body, bytes_of_string(rest[i]));
        }
    }
    buffer_add_integer(body, sizeof(int32_t), 5000);
    buffer_add_integer(body, sizeof(int64_t), (uint64_t)clock_write_time());
}

/* A fast answer counts only if it is whole. */
static Status check_answer(const Load *load, const Reply *reply, Error *error)
{
    enum { BEFORE_ROW_COUNT = 12 };
    Reader body = reader_of(reply->body);

    TRY(reply_check(reply, error));
    reader_take(&body, BEFORE_ROW_COUNT);
    if (!load->inserts && reader_integer(&body, sizeof(int32_t)) != PAGE_ROWS) {
        return FAIL(error, "a read did not give %d rows", PAGE_ROWS);
    }
    return STATUS_OK;
}

static Status send_one(Load *load, Connection *connection, Arena *arena, Buffer *body, Error *error)
{
    uint64_t number = load->started_count++;
    double due = load->interval > 0 ? load->start + (double)number * load->interval : now_micros();
    Reply reply;

    if (due > now_micros()) {
        fiber_sleep((Millis)((due - now_micros()) / MICROS_PER_MILLI));
        due = MIN_OF(due, now_micros());
    }
    body->size = 0;
    arena_rewind(arena);
    add_request(load, number, body);
    TRY(connection_relay(connection,
                         (Frame){FRAME_REQUEST, 0, 0, OPCODE_EXECUTE, buffer_bytes(body)},
                         clock_after(PATIENCE), arena, &reply, error));
    if (reply.error_code == SERVER_WRITE_TIMEOUT) {
        load->timeout_count++;
        return STATUS_OK;
    }
    if (load->sample_count < MOST_SAMPLES) {
        load->samples[load->sample_count++] = now_micros() - due;
    }
    return check_answer(load, &reply, error);
}

static Status keep_sending(void *argument, size_t index, Error *error)
{
    Load *load = argument;
    Status status = STATUS_OK;
    Arena arena = {0};
    Buffer body = {0};

    while (status == STATUS_OK && now_micros() < load->end &&
           load->started_count < load->most_requests) {
        status =
            send_one(load, load->connections[index % load->connection_count], &arena, &body, error);
    }
    arena_destroy(&arena);
    buffer_destroy(&body);
    return status;
}

static Status connect_and_prepare(Load *load, Error *error)
{
    static const ConnectionSettings settings;
    const char *table = load->words[AT_TABLE];
    Buffer prepare = {0};
    Address address;
    Reply reply;

    if (!address_parse(load->words[AT_ADDRESS], &address)) {
        return MISUSE(error, "the address is IP:PORT");
    }
    cell_write(
        &prepare,
        bytes_of_string(arena_printf(
            &load->arena,
            load->inserts ? "INSERT INTO %s (tenant, at, id, person, purpose, action, source) "
                            "VALUES (?, ?, ?, ?, ?, ?, ?)"
                          : "SELECT * FROM %s WHERE tenant = ? LIMIT 50",
            table)));

    Bytes body = buffer_finish(&prepare, &load->arena);

    for (size_t i = 0; i < load->connection_count; i++) {
        TRY(handshake_connect(&address, NULL, &settings, clock_after(PATIENCE),
                              &load->connections[i], error));
        TRY(connection_call(load->connections[i], OPCODE_PREPARE, body, clock_after(PATIENCE),
                            &load->arena, &reply, error));
        TRY(reply_check(&reply, error));
        load->id = reply.prepared_id;
    }
    return STATUS_OK;
}

static int compare_samples(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static Status generate(Load *load, Error *error)
{
    size_t senders = load->connection_count * (size_t)number_at(load, AT_DEPTH);

    TRY(connect_and_prepare(load, error));
    load->start = now_micros();
    load->end = load->start + (double)number_at(load, AT_SECONDS) * MICROS_PER_SECOND;
    TRY(tasks_run(senders, senders, keep_sending, load, error));

    qsort(load->samples, load->sample_count, sizeof(double), compare_samples);
    printf("%zu %.1f %.1f %zu\n", load->sample_count, load->samples[load->sample_count / 2],
           load->samples[load->sample_count * 99 / 100], load->timeout_count);
    return STATUS_OK;
}

static void run(void *argument)
{
    Load *load = argument;
    long rate = number_at(load, AT_RATE);
    Error error;

    load->inserts = strcmp(load->words[AT_MODE], "latest") != 0;
    load->shop_count = number_at(load, AT_TENANTS);
    load->most_requests =
        strcmp(load->words[AT_MODE], "sweep") == 0 ? (uint64_t)load->shop_count : UINT64_MAX;
    load->interval = rate > 0 ? MICROS_PER_SECOND / (double)rate : 0;
    load->connection_count = (size_t)number_at(load, AT_CONNECTIONS);
    load->connections = ARENA_ARRAY(&load->arena, Connection *, load->connection_count);
    load->samples = arena_allocate(&load->arena, MOST_SAMPLES * sizeof(double));

    load->status = generate(load, &error);
    if (load->status != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    for (size_t i = 0; i < load->connection_count && load->connections[i] != NULL; i++) {
        connection_close(load->connections[i]);
    }
    arena_destroy(&load->arena);
}

int main(int count, char **words)
{
    Load load = {count, words, .status = STATUS_MISUSE};

    if (count > AT_SECONDS) {
        loop_run(run, &load);
    }
    return load.status == STATUS_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
