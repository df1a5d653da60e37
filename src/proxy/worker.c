#include "proxy/worker.h"

#include "cluster/cluster_store.h"
#include "cluster/inquiry.h"
#include "proxy/caller.h"
#include "proxy/exchange.h"

enum {
    STATEMENT_MEMORY = 16 * MIB,
    SHAPE_MEMORY = 4 * MIB,
    TENDING_PERIOD = 500,
    DRAIN_TIME = 30000,
};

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

/* Failures are left for requests to meet. */
static Status tend(void *argument, Error *error)
{
    Worker *worker = argument;

    while (!worker->is_draining) {
        signal_await(&worker->drained, clock_after(TENDING_PERIOD));
        status_ignore(node_join(&worker->node, error));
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
    const ProxySettings *settings = worker->settings;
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
    TRY(node_join(&worker->node, error));
    TRY(atlas_take(&worker->cartographer, &atlas, error));
    atlas_release(atlas);
    client_hurry(worker->client);
    return STATUS_OK;
}

/* Drivers first hear of proxies that have just started, which may be all that they have left. */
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

static void take_caller(void *worker, int descriptor)
{
    caller_start(worker, descriptor);
}

static Status serve(Worker *worker, Error *error)
{
    Task tender = {0};

    TRY(get_ready(worker, error));
    task_start(&tender, tend, worker);
    post_take_connections(worker->post, take_caller, worker);
    drain(worker);
    return task_await(&tender, error);
}

Status proxy_run(void *post, Error *error)
{
    const ProxySettings *settings = ((const Post *)post)->context;
    Worker *worker = &(Worker){post, settings};
    TopologySettings cluster = settings->cluster;

    cluster.on_schema_event = hear_schema_event;
    cluster.context = worker;
    TRY(cluster_store_open(&cluster, settings->control_keyspace, settings->node.patience,
                           &worker->store, error));
    worker->client = cluster_store_client(worker->store);

    Status status = serve(worker, error);

    exchanges_free_idle(worker);
    links_close_idle(&worker->links, true);
    memos_destroy(&worker->statements);
    memos_destroy(&worker->shapes);
    peers_destroy(&worker->peers);
    cartographer_destroy(&worker->cartographer);
    node_leave(&worker->node);
    worker->store->operations->close(worker->store);
    arena_destroy(&worker->arena);
    return status;
}
