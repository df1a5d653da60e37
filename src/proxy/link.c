#include "proxy/link.h"

#include <openssl/crypto.h>

enum {
    LOGIN_TIMEOUT = 10000,
    /* The server's own timeouts come first, but for a count of many pages. */
    ANSWER_TIMEOUT = 120000,
    IDLE_LIFE = 30000,
};

static bool is_for(const Link *link, Cell token, const char *keyspace)
{
    const char *own = link->settings.keyspace;

    return bytes_equal(link->settings.token, token) &&
           (own == NULL || keyspace == NULL ? own == keyspace : strcmp(own, keyspace) == 0);
}

/* A link that has never worked is not taken again: its keyspace may have been made since. */
Link *links_take(Links *links, Cell token, const char *keyspace)
{
    for (Link *link = links->first; link != NULL; link = link->next) {
        if (is_for(link, token, keyspace) && (link->users > 0 || link->has_connected)) {
            return link_hold(link);
        }
    }

    Link *link = memory_new(1, sizeof *link);

    *link = (Link){.arena.is_small = true, .next = links->first};
    link->settings.tls = topology_host(links->topology, 0, 0)->settings->tls;
    link->settings.token = cell_has_value(token) ? arena_copy(&link->arena, token) : CELL_NULL;
    if (keyspace != NULL) {
        link->settings.keyspace = arena_string(&link->arena, bytes_of_string(keyspace));
    }
    links->first = link;
    return link_hold(link);
}

Link *link_hold(Link *link)
{
    link->users++;
    return link;
}

void link_release(Link *link)
{
    if (link != NULL && --link->users == 0) {
        link->idle_since = clock_steady();
    }
}

static void link_free(Link *link)
{
    for (Host *host = link->hosts; host != NULL; host = host->next) {
        host_disconnect(host);
    }
    OPENSSL_cleanse((void *)link->settings.token.data, link->settings.token.size);
    arena_destroy(&link->arena);
    free(link);
}

void links_close_idle(Links *links, bool however_briefly)
{
    Link *doomed = NULL;

    for (Link **place = &links->first; *place != NULL;) {
        Link *link = *place;

        if (link->users == 0 && (however_briefly || !link->has_connected ||
                                 clock_steady() - link->idle_since > IDLE_LIFE)) {
            *place = link->next;
            link->next = doomed;
            doomed = link;
        } else {
            place = &link->next;
        }
    }
    while (doomed != NULL) {
        Link *next = doomed->next;

        link_free(doomed);
        doomed = next;
    }
}

int64_t links_any_token(Links *links)
{
    links->turn += UINT64_C(0x9e3779b97f4a7c15); /* the golden ratio spreads the steps evenly */
    return (int64_t)links->turn;
}

Status links_find_authenticator(Links *links, Arena *arena, const char **authenticator,
                                Error *error)
{
    Connection *connection;
    size_t rank = 0;

    while (host_connection(topology_host(links->topology, 0, rank), &connection, error) !=
           STATUS_OK) {
        if (++rank >= topology_host_count(links->topology)) {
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
static Status try_nodes(Links *links, int64_t token,
                        Status (*attempt)(void *context, const Host *node, Error *error),
                        void *context, Error *error)
{
    Status status = STATUS_FAILED;
    size_t count = topology_host_count(links->topology);

    for (size_t rank = 0; rank < 2 * count; rank++) {
        const Host *node = topology_host(links->topology, token, rank);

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

    TRY(connection_open(&node->address, node->name, &settings, clock_after(LOGIN_TIMEOUT),
                        &connection, error));
    connection_close(connection);
    return STATUS_OK;
}

Status links_check_login(Links *links, Cell token, Error *error)
{
    if (!cell_has_value(token)) {
        error_set(error, "Authentication ID must not be null");
        return error_give_code(error, SERVER_BAD_CREDENTIALS);
    }
    return try_nodes(links, links_any_token(links), try_login, &token, error);
}

typedef struct Approach {
    Link *link;
    const Host *node;
    Connection *connection;
} Approach;

static Status try_connecting(void *context, const Host *node, Error *error)
{
    Approach *approach = context;
    Link *link = approach->link;
    Host *host = link->hosts;

    while (host != NULL && !address_equal(&host->address, &node->address)) {
        host = host->next;
    }
    if (host == NULL) {
        host = ARENA_NEW(&link->arena, Host);
        *host = (Host){node->address, node->name, &link->settings, .next = link->hosts};
        link->hosts = host;
    }
    TRY(host_connection(host, &approach->connection, error));
    approach->node = node;
    link->has_connected = true;
    return STATUS_OK;
}

Status link_deliver(Links *links, Link *link, Delivery *delivery, Error *error)
{
    Approach approach = {link};
    Status status = delivery->node != NULL
                        ? try_connecting(&approach, delivery->node, error)
                        : try_nodes(links, delivery->token, try_connecting, &approach, error);

    if (status != STATUS_OK && error_code(error) == SERVER_INVALID &&
        link->settings.keyspace != NULL && !delivery->needs_keyspace) {
        Link *plain = links_take(links, link->settings.token, NULL);

        status = link_deliver(links, plain, delivery, error);
        link_release(plain);
        return status;
    }
    TRY(status);
    delivery->node = approach.node;
    TRY_IN(connection_relay(approach.connection, delivery->request, clock_after(ANSWER_TIMEOUT),
                            delivery->arena, &delivery->reply, error),
           error, "the outcome is unknown");
    return STATUS_OK;
}

Frame link_make_prepare(Bytes text, Arena *arena)
{
    Buffer body = {0};

    cell_write(&body, text);
    return (Frame){FRAME_REQUEST, .opcode = OPCODE_PREPARE, .body = buffer_finish(&body, arena)};
}

Frame link_make_query(const Query *query, Arena *arena)
{
    Buffer body = {0};
    Opcode opcode = query_encode(query, &(Bytes){0}, &body);

    return (Frame){FRAME_REQUEST, .opcode = opcode, .body = buffer_finish(&body, arena)};
}
