#include "proxy/worker.h"

#include "cluster/cluster_store.h"
#include "cluster/inquiry.h"
#include "proxy/caller.h"
#include "proxy/exchange.h"

#include <errno.h>

enum {
    STATEMENT_MEMORY = 16 * MIB,
    SHAPE_MEMORY = 4 * MIB,
    TENDING_PERIOD = 500,
    DRAIN_TIME = 30000,
};

typedef struct Life {
    Worker worker;
    Status status;
    Error *error;
} Life;

static void hear_schema_event(void *context, Bytes body)
{
    Worker *worker = context;

    atlas_doubt(&worker->cartographer);
    if (body.size > 0) {
        callers_tell(worker, EVENT_SCHEMA, body);
    }
}

static void hear_of_peer(void *context, const Address *address, bool is_new)
{
    Buffer body = {0};

    frame_add_string(&body, bytes_of_string(is_new ? "TOPOLOGY_CHANGE" : "STATUS_CHANGE"));
    frame_add_string(&body, bytes_of_string(is_new ? "NEW_NODE" : "UP"));
    buffer_add_byte(&body, address->ip_size);
    buffer_add(&body, address_ip(address));
    buffer_add_integer(&body, sizeof(int32_t), address->port);
    callers_tell(context, is_new ? EVENT_TOPOLOGY : EVENT_STATUS, buffer_bytes(&body));
    buffer_destroy(&body);
}

/* There is no roster to join until pail has its first table. */
static Status join_nodes(Node *node, Error *error)
{
    if (node->state.version == 0) {
        TRY(node_read_state(node, error));
    }
    return node->state.version == 0 ? STATUS_OK : node_hold_lease(node, error);
}

/* Failures are left for requests to meet. */
static Status tend(void *argument, Error *error)
{
    Worker *worker = argument;

    while (!worker->is_draining) {
        signal_await(&worker->drained, clock_after(TENDING_PERIOD));
        status_ignore(join_nodes(&worker->node, error));
        peers_refresh(&worker->peers, PEERS_USUAL_AGE);
        links_close_idle(&worker->links, false);
    }
    return STATUS_OK;
}

static Status read_cql_version(Worker *worker, Error *error)
{
    Metadata columns;
    Row row;

    TRY(inquiry_read_local(worker->store, &worker->arena, &columns, &row, error));
    for (size_t i = 0; i < columns.count; i++) {
        if (bytes_are_word(columns.columns[i].name, "cql_version")) {
            worker->cql_version = row[i];
        }
    }
    return STATUS_OK;
}

static Status get_ready(Worker *worker, Error *error)
{
    const ProxySettings *settings = worker->post->settings;
    const Topology *topology = client_topology(worker->client);
    NodeSettings node = settings->node;
    const char *authenticator;
    Atlas *atlas;

    node.description =
        arena_printf(&worker->arena, "%s, thread %zu", node.description, worker->post->number);
    node.address = arena_printf(&worker->arena, "%s", address_text(&settings->advertised).text);
    node.datacenter = topology_datacenter(topology);
    node_init(&worker->node, worker->store, node);
    worker->cartographer.node = &worker->node;
    worker->links.topology = topology;
    worker->peers = (Peers){&worker->node, hear_of_peer, worker};
    TAILQ_INIT(&worker->queue);
    memos_init(&worker->statements, STATEMENT_MEMORY);
    memos_init(&worker->shapes, SHAPE_MEMORY);

    TRY(links_find_authenticator(&worker->links, &worker->arena, &authenticator, error));
    TRY(read_cql_version(worker, error));
    TRY(join_nodes(&worker->node, error));
    TRY(atlas_take(&worker->cartographer, &atlas, error));
    atlas_release(atlas);
    client_hurry(worker->client);
    return STATUS_OK;
}

static void take_callers(Worker *worker)
{
    int door = worker->post->door;
    ssize_t size = send(door, "", 1, MSG_NOSIGNAL);

    while (size > 0 || (size < 0 && errno == EAGAIN)) {
        int descriptor;

        fiber_await_descriptor(door, false, MILLIS_FOREVER);
        size = recv(door, &descriptor, sizeof descriptor, 0);
        if (size == sizeof descriptor) {
            caller_start(worker, descriptor);
        }
    }
}

/* Drivers first hear of the proxies that have just started, which may be all that they have left.
 */
static void drain(Worker *worker)
{
    Millis deadline = clock_after(DRAIN_TIME);

    peers_refresh(&worker->peers, 0);
    worker->is_draining = true;
    signal_wake(&worker->drained);
    callers_dismiss(worker, false);
    while (!LIST_EMPTY(&worker->callers)) {
        if (!signal_await(&worker->caller_left, deadline)) {
            worker->node.is_stopping = true;
            callers_dismiss(worker, true);
            deadline = MILLIS_FOREVER;
        }
    }
}

static Status serve(Worker *worker, Error *error)
{
    Task tender = {0};

    TRY(get_ready(worker, error));
    task_start(&tender, tend, worker);
    take_callers(worker);
    drain(worker);
    return task_await(&tender, error);
}

static void live(void *argument)
{
    Life *life = argument;
    Worker *worker = &life->worker;
    const ProxySettings *settings = worker->post->settings;
    TopologySettings cluster = settings->cluster;

    cluster.on_schema_event = hear_schema_event;
    cluster.context = worker;
    life->status = cluster_store_open(&cluster, settings->control_keyspace, settings->node.patience,
                                      &worker->store, life->error);
    if (life->status != STATUS_OK) {
        return;
    }
    worker->client = cluster_store_client(worker->store);
    life->status = serve(worker, life->error);

    exchanges_free_idle(worker);
    links_close_idle(&worker->links, true);
    memos_destroy(&worker->statements);
    memos_destroy(&worker->shapes);
    peers_destroy(&worker->peers);
    cartographer_destroy(&worker->cartographer);
    node_leave(&worker->node);
    worker->store->operations->close(worker->store);
    arena_destroy(&worker->arena);
}

Status worker_run(void *post, Error *error)
{
    Life life = {.worker.post = post, .error = error};

    loop_run(live, &life);
    shutdown(life.worker.post->door, SHUT_RDWR);
    return life.status;
}
