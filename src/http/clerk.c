#include "http/clerk.h"

#include "http/visit.h"
#include "table/origin.h"

enum { TENDING_PERIOD = 500, FOLLOWING_PERIOD = 5000, DRAIN_TIME = 30000 };

/* An ALTER that was made directly is noticed here. */
static Status follow_origins(Clerk *clerk, Arena *arena, Error *error)
{
    ShelfList list;

    TRY(shelf_list(&clerk->shelf, arena, &list, error));
    for (size_t i = 0; i < list.count && !clerk->is_draining; i++) {
        Table *table;

        TRY(shelf_take(&clerk->shelf, list.items[i].name, &table, error));
        status_ignore(origin_follow(table, error)); /* the old schema is served meanwhile */
        shelf_release(&clerk->shelf, table);
    }
    return STATUS_OK;
}

/* Failures are left for requests to meet. */
static Status tend(void *argument, Error *error)
{
    Clerk *clerk = argument;
    bool follows = store_is_cluster(clerk->store) && clerk->post->number == 1;
    Millis next_following = clock_after(FOLLOWING_PERIOD);

    while (!clerk->is_draining) {
        status_ignore(node_join(&clerk->node, error));
        if (follows && clock_steady() >= next_following) {
            Arena arena = {0};

            status_ignore(follow_origins(clerk, &arena, error));
            arena_destroy(&arena);
            next_following = clock_after(FOLLOWING_PERIOD);
        }
        if (!clerk->is_draining) {
            signal_await(&clerk->drained, clock_after(TENDING_PERIOD));
        }
    }
    return STATUS_OK;
}

static void drain(Clerk *clerk)
{
    Millis deadline = clock_after(DRAIN_TIME);

    clerk->is_draining = true;
    signal_wake(&clerk->drained);
    visits_dismiss(clerk, false);
    while (clerk->visit_count > 0) {
        if (!signal_await(&clerk->visit_ended, deadline)) {
            clerk->node.is_stopping = true;
            visits_dismiss(clerk, true);
            deadline = MILLIS_FOREVER;
        }
    }
}

static Status serve(Clerk *clerk, Error *error)
{
    Task tender = {0};

    if (clerk->keyring.path != NULL) {
        TRY(keyring_load(&clerk->keyring, error));
    }
    TRY(node_join(&clerk->node, error));

    task_start(&tender, tend, clerk);
    post_take_connections(clerk->post, visit_start, clerk);
    drain(clerk);
    return task_await(&tender, error);
}

Status clerk_run(void *post, Error *error)
{
    const HttpSettings *settings = ((const Post *)post)->context;
    Clerk clerk = {post, settings, .keyring.path = settings->tokens_path};
    NodeSettings node = settings->node;
    Arena arena = {.is_small = true};

    TRY(settings->open_store(settings->context, &clerk.store, error));
    node.description =
        arena_printf(&arena, "%s, HTTP thread %zu", node.description, clerk.post->number);
    node_init(&clerk.node, clerk.store, node);
    clerk.shelf.node = &clerk.node;

    Status status = serve(&clerk, error);

    keyring_destroy(&clerk.keyring);
    shelf_destroy(&clerk.shelf);
    node_leave(&clerk.node);
    clerk.store->operations->close(clerk.store);
    arena_destroy(&arena);
    return status;
}
