#include "proxy/backend_pool.h"

#include "cql/driver/handshake.h"

#include <openssl/crypto.h>

enum {
    LOGIN_TIMEOUT = 10000,
    /* The server's own timeouts come first, but for a count of many pages. */
    ANSWER_TIMEOUT = 120000,
    IDLE_LIFE = 30000,
};

static bool is_for(const Backend *backend, Cell token, const char *keyspace)
{
    const char *own = backend->settings.keyspace;

    return bytes_equal(backend->settings.token, token) &&
           (own == NULL || keyspace == NULL ? own == keyspace : strcmp(own, keyspace) == 0);
}

/* A backend that has never worked is not taken again: its keyspace may have been made since. */
Backend *backend_pool_take(BackendPool *pool, Cell token, const char *keyspace)
{
    for (Backend *backend = pool->first; backend != NULL; backend = backend->next) {
        if (is_for(backend, token, keyspace) && (backend->users > 0 || backend->has_connected)) {
            return backend_hold(backend);
        }
    }

    Backend *backend = memory_new(1, sizeof *backend);

    *backend = (Backend){.arena.is_small = true, .next = pool->first};
    backend->settings.tls = topology_host(pool->topology, 0, 0)->settings->tls;
    backend->settings.token =
        cell_has_value(token) ? arena_copy(&backend->arena, token) : CELL_NULL;
    if (keyspace != NULL) {
        backend->settings.keyspace = arena_string(&backend->arena, bytes_of_string(keyspace));
    }
    pool->first = backend;
    return backend_hold(backend);
}

Backend *backend_hold(Backend *backend)
{
    backend->users++;
    return backend;
}

void backend_release(Backend *backend)
{
    if (backend != NULL && --backend->users == 0) {
        backend->idle_since = clock_steady();
    }
}

static void backend_free(Backend *backend)
{
    for (Host *host = backend->hosts; host != NULL; host = host->next) {
        host_disconnect(host);
    }
    OPENSSL_cleanse((void *)backend->settings.token.data, backend->settings.token.size);
    arena_destroy(&backend->arena);
    free(backend);
}

void backend_pool_close_idle(BackendPool *pool, bool closes_all)
{
    Backend *closing = NULL;

    for (Backend **place = &pool->first; *place != NULL;) {
        Backend *backend = *place;

        if (backend->users == 0 && (closes_all || !backend->has_connected ||
                                    clock_steady() - backend->idle_since > IDLE_LIFE)) {
            *place = backend->next;
            backend->next = closing;
            closing = backend;
        } else {
            place = &backend->next;
        }
    }
    while (closing != NULL) {
        Backend *next = closing->next;

        backend_free(closing);
        closing = next;
    }
}

int64_t backend_pool_any_token(BackendPool *pool)
{
    pool->turn += UINT64_C(0x9e3779b97f4a7c15); /* the golden ratio spreads the steps evenly */
    return (int64_t)pool->turn;
}

Status backend_pool_find_authenticator(BackendPool *pool, Arena *arena, const char **authenticator,
                                       Error *error)
{
    Connection *connection;
    size_t rank = 0;

    while (host_connection(topology_host(pool->topology, 0, rank), &connection, error) !=
           STATUS_OK) {
        if (++rank >= topology_host_count(pool->topology)) {
            return STATUS_FAILED;
        }
    }

    const char *name = connection_authenticator(connection);

    *authenticator = name != NULL ? arena_string(arena, bytes_of_string(name)) : NULL;
    if (name != NULL && strstr(name, "MutualTls") != NULL) {
        return FAIL(error,
                    "the cluster knows its clients by their certificates, so every client of "
                    "a proxy would have pail's rights: use passwords");
    }
    return STATUS_OK;
}

/* A node that answers with an error speaks for all of them. */
static bool is_final(Status status, const Error *error)
{
    return status == STATUS_OK || error_code(error) == SERVER_BAD_CREDENTIALS ||
           server_blames_request(error_code(error));
}

/* Nodes that pail's own connections have found to be down come last. */
static Status try_nodes(BackendPool *pool, int64_t token,
                        Status (*attempt)(void *context, const Host *node, Error *error),
                        void *context, Error *error)
{
    Status status = STATUS_FAILED;
    size_t count = topology_host_count(pool->topology);

    for (size_t rank = 0; rank < 2 * count; rank++) {
        const Host *node = topology_host(pool->topology, token, rank);

        if ((node->failures == 0) == (rank < count)) {
            status = attempt(context, node, error);
            if (is_final(status, error)) {
                return status;
            }
        }
    }
    return FAIL(error, "no node of the cluster can be reached");
}

static Status try_login(void *token, const Host *node, Error *error)
{
    ConnectionSettings settings = {.token = *(Cell *)token, .tls = node->settings->tls};
    Connection *connection;

    TRY(handshake_connect(&node->address, node->name, &settings, clock_after(LOGIN_TIMEOUT),
                          &connection, error));
    connection_close(connection);
    return STATUS_OK;
}

Status backend_pool_check_login(BackendPool *pool, Cell token, Error *error)
{
    if (!cell_has_value(token)) {
        error_set(error, "Authentication ID must not be null");
        return error_give_code(error, SERVER_BAD_CREDENTIALS);
    }
    return try_nodes(pool, backend_pool_any_token(pool), try_login, &token, error);
}

typedef struct Connecting {
    Backend *backend;
    const Host *node;
    Connection *connection;
} Connecting;

static Status try_connecting(void *context, const Host *node, Error *error)
{
    Connecting *connecting = context;
    Backend *backend = connecting->backend;
    Host *host = backend->hosts;

    while (host != NULL && !address_equal(&host->address, &node->address)) {
        host = host->next;
    }
    if (host == NULL) {
        host = ARENA_NEW(&backend->arena, Host);
        *host = (Host){node->address, node->name, &backend->settings, .next = backend->hosts};
        backend->hosts = host;
    }
    TRY(host_connection(host, &connecting->connection, error));
    connecting->node = node;
    backend->has_connected = true;
    return STATUS_OK;
}

Status backend_call(BackendPool *pool, Backend *backend, BackendCall *call, Error *error)
{
    Connecting connecting = {backend};
    Status status = call->node != NULL
                        ? try_connecting(&connecting, call->node, error)
                        : try_nodes(pool, call->token, try_connecting, &connecting, error);

    if (status != STATUS_OK && error_code(error) == SERVER_INVALID &&
        backend->settings.keyspace != NULL && !call->needs_keyspace) {
        Backend *plain = backend_pool_take(pool, backend->settings.token, NULL);

        status = backend_call(pool, plain, call, error);
        backend_release(plain);
        return status;
    }
    TRY(status);
    call->node = connecting.node;
    TRY_IN(connection_relay(connecting.connection, call->frame, clock_after(ANSWER_TIMEOUT),
                            call->arena, &call->reply, error),
           error, "the outcome is unknown");
    return STATUS_OK;
}

Frame backend_make_prepare(Bytes text, Arena *arena)
{
    Buffer body = {0};

    cell_write(&body, text);
    return (Frame){FRAME_REQUEST, .opcode = OPCODE_PREPARE, .body = buffer_finish(&body, arena)};
}

Frame backend_make_query(const Query *query, Arena *arena)
{
    Buffer body = {0};
    Opcode opcode = query_encode(query, &(Bytes){0}, &body);

    return (Frame){FRAME_REQUEST, .opcode = opcode, .body = buffer_finish(&body, arena)};
}
