#include "http/http_worker.h"

#include "catalog/origin_schema.h"
#include "http/http_connection.h"

enum { TENDING_PERIOD = 500, FOLLOWING_PERIOD = 5000, DRAIN_TIME = 30000 };

/* An ALTER that was made directly is noticed here. */
static Status follow_origins(HttpWorker *worker, Arena *arena, Error *error)
{
    TableCacheList list;

    TRY(table_cache_list(&worker->table_cache, arena, &list, error));
    for (size_t i = 0; i < list.count && !worker->is_draining; i++) {
        Table *table;

        TRY(table_cache_take(&worker->table_cache, list.items[i].name, &table, error));
        status_ignore(origin_follow(table, error)); /* the old schema is served meanwhile */
        table_cache_release(table);
    }
    return STATUS_OK;
}

/* Failures are left for requests to meet. */
static Status tend(void *argument, Error *error)
{
    HttpWorker *worker = argument;
    bool follows = worker->store->has_origins && worker->thread->number == 1;
    Millis next_following = clock_after(FOLLOWING_PERIOD);

    while (!worker->is_draining) {
        status_ignore(process_join(&worker->process, error));
        if (follows && clock_steady() >= next_following) {
            Arena arena = {0};

            status_ignore(follow_origins(worker, &arena, error));
            arena_destroy(&arena);
            next_following = clock_after(FOLLOWING_PERIOD);
        }
        if (!worker->is_draining) {
            signal_await(&worker->drained, clock_after(TENDING_PERIOD));
        }
    }
    return STATUS_OK;
}

static void drain(HttpWorker *worker)
{
    Millis deadline = clock_after(DRAIN_TIME);

    worker->is_draining = true;
    signal_wake(&worker->drained);
    http_connections_close(worker, false);
    while (worker->connection_count > 0) {
        if (!signal_await(&worker->connection_ended, deadline)) {
            worker->process.is_stopping = true;
            http_connections_close(worker, true);
            deadline = MILLIS_FOREVER;
        }
    }
}

static Status serve(HttpWorker *worker, Error *error)
{
    Task tender = {0};

    if (worker->keyring.path != NULL) {
        TRY(keyring_load(&worker->keyring, error));
    }
    TRY(process_join(&worker->process, error));

    task_start(&tender, tend, worker);
    acceptor_take_connections(worker->thread, http_connection_start, worker);
    drain(worker);
    return task_await(&tender, error);
}

Status http_worker_run(void *thread, Error *error)
{
    const HttpSettings *settings = ((const AcceptorThread *)thread)->context;
    HttpWorker worker = {thread, settings, .keyring.path = settings->tokens_path};
    ProcessSettings process = settings->process;
    Arena arena = {.is_small = true};

    TRY(settings->open_store(settings->context, &worker.store, error));
    process.description =
        arena_printf(&arena, "%s, HTTP thread %zu", process.description, worker.thread->number);
    process_init(&worker.process, worker.store, process);
    worker.table_cache.process = &worker.process;

    Status status = serve(&worker, error);

    keyring_destroy(&worker.keyring);
    table_cache_destroy(&worker.table_cache);
    process_leave(&worker.process);
    store_close(worker.store);
    arena_destroy(&arena);
    return status;
}
