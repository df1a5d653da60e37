#include "cql/client.h"

#include "runtime/random.h"

#include <xxhash.h>

enum {
    /* Above every timeout of the server's, so that silence means a node that is gone or frozen. */
    ANSWER_TIMEOUT = 15000,
    FIRST_BACKOFF = 20,
    LONGEST_BACKOFF = 2000,
    AGREEMENT_POLL = 50,
    PREPARED_SLOTS = 1024,
};

/* A statement's id is a hash of its text, so one id serves every node. */
typedef struct Prepared {
    Buffer text;
    Buffer id;
} Prepared;

struct Client {
    Topology *topology;
    Millis patience;
    uint64_t setbacks;
    Prepared prepared[PREPARED_SLOTS];
};

Status client_open(const TopologySettings *settings, Millis patience, Client **client, Error *error)
{
    Topology *topology;

    TRY(topology_open(settings, &topology, error));
    *client = memory_new(1, sizeof **client);
    (*client)->topology = topology;
    (*client)->patience = patience;
    return STATUS_OK;
}

void client_close(Client *client)
{
    topology_close(client->topology);
    for (size_t i = 0; i < PREPARED_SLOTS; i++) {
        buffer_destroy(&client->prepared[i].text);
        buffer_destroy(&client->prepared[i].id);
    }
    free(client);
}

bool client_is_to_scylla(const Client *client)
{
    return topology_is_scylla(client->topology);
}

uint64_t client_setbacks(const Client *client)
{
    return client->setbacks;
}

size_t client_host_count(const Client *client)
{
    return topology_host_count(client->topology);
}

/* One query on its way. */
typedef struct Attempt {
    Client *client;
    const Query *query;
    Host *host;
    Buffer body;
    Arena *arena;
    Reply *reply;
} Attempt;

static Status send_body(Attempt *attempt, Opcode opcode, Error *error)
{
    Connection *connection;
    Millis deadline = clock_after(MIN_OF(ANSWER_TIMEOUT, attempt->client->patience));

    attempt->reply->error_code = SERVER_NO_ERROR;
    TRY(host_connection(attempt->host, &connection, error));
    if (connection_call(connection, opcode, buffer_bytes(&attempt->body), deadline, attempt->arena,
                        attempt->reply, error) != STATUS_OK) {
        host_mark_down(attempt->host, error);
        error_add_context(error, "%s", address_text(&attempt->host->address).text);
        return STATUS_FAILED;
    }
    if (attempt->reply->error_code != SERVER_NO_ERROR) {
        return FAIL(error, "the database says: %.*s", BYTES_ARGS(attempt->reply->error_message));
    }
    return STATUS_OK;
}

static Status send_query(Attempt *attempt, Bytes prepared_id, Error *error)
{
    attempt->body.size = 0;
    return send_body(attempt, query_encode(attempt->query, prepared_id, &attempt->body), error);
}

static Status prepare(Attempt *attempt, Prepared *slot, Error *error)
{
    attempt->body.size = 0;
    cell_write(&attempt->body, attempt->query->text);
    TRY(send_body(attempt, OPCODE_PREPARE, error));

    slot->text.size = 0;
    slot->id.size = 0;
    buffer_add(&slot->text, attempt->query->text);
    buffer_add(&slot->id, attempt->reply->prepared_id);
    return STATUS_OK;
}

static Status try_host(Attempt *attempt, Error *error)
{
    Bytes text = attempt->query->text;

    if (!attempt->query->prepare) {
        return send_query(attempt, (Bytes){0}, error);
    }

    Prepared *slot = &attempt->client->prepared[XXH3_64bits(text.data, text.size) % PREPARED_SLOTS];
    if (bytes_equal(buffer_bytes(&slot->text), text)) {
        Status status = send_query(attempt, buffer_bytes(&slot->id), error);

        if (attempt->reply->error_code != SERVER_UNPREPARED) {
            return status;
        }
    }
    TRY(prepare(attempt, slot, error));
    return send_query(attempt, buffer_bytes(&slot->id), error);
}

static bool is_worth_retrying(ServerError code)
{
    switch (code) {
    case SERVER_NO_ERROR: /* the node could not be reached */
    case SERVER_INTERNAL:
    case SERVER_UNAVAILABLE:
    case SERVER_OVERLOADED:
    case SERVER_BOOTSTRAPPING:
    case SERVER_WRITE_TIMEOUT:
    case SERVER_READ_TIMEOUT:
    case SERVER_UNPREPARED:
        return true;
    default:
        return false;
    }
}

static bool is_overload(ServerError code)
{
    return code == SERVER_OVERLOADED || code == SERVER_WRITE_TIMEOUT || code == SERVER_READ_TIMEOUT;
}

/* Goes on to the next host at once if one cannot be reached, and otherwise after a pause. */
static Status run_with_retries(Attempt *attempt, Error *error)
{
    Topology *topology = attempt->client->topology;
    Millis deadline = clock_after(attempt->client->patience);
    Millis backoff = FIRST_BACKOFF;
    Error refusal = {0}; /* says more than a later host's being down */

    for (size_t rank = 0;; rank++) {
        attempt->host = topology_host(topology, attempt->query->token, rank);
        Status status = try_host(attempt, error);
        ServerError code = attempt->reply->error_code;

        if (status == STATUS_OK || !is_worth_retrying(code)) {
            return status;
        }
        attempt->client->setbacks += is_overload(code);
        if (code != SERVER_NO_ERROR) {
            refusal = *error;
        } else if ((rank + 1) % topology_host_count(topology) != 0) {
            continue;
        }
        if (clock_steady() >= deadline) {
            return WAIT(error, "%s (retried for %lld s)",
                        refusal.message[0] != '\0' ? refusal.message : error->message,
                        (long long)attempt->client->patience / 1000);
        }
        fiber_sleep(backoff / 2 + random_positive() % backoff);
        backoff = MIN_OF(backoff * 2, LONGEST_BACKOFF);
    }
}

/* Each node is asked for itself: what its peers say of a node that is down never changes. */
static bool schemas_agree(Attempt *attempt)
{
    Topology *topology = attempt->client->topology;
    Cell first = CELL_NULL;
    Error unreachable;

    for (size_t rank = 0; rank < topology_host_count(topology); rank++) {
        attempt->host = topology_host(topology, 0, rank);
        if (try_host(attempt, &unreachable) != STATUS_OK || attempt->reply->row_count == 0) {
            continue;
        }
        if (cell_has_value(first) && !bytes_equal(first, attempt->reply->cells[0])) {
            return false;
        }
        first = attempt->reply->cells[0];
    }
    return true;
}

static Status await_schema_agreement(Attempt *attempt, Error *error)
{
    Query query = {
        .text = bytes_of_string("SELECT schema_version FROM system.local WHERE key='local'"),
        .consistency = CONSISTENCY_ONE,
    };
    Reply reply;
    Attempt poll = {attempt->client, &query, .arena = attempt->arena, .reply = &reply};
    Millis deadline = clock_after(attempt->client->patience);
    bool agreed;

    while (!(agreed = schemas_agree(&poll)) && clock_steady() < deadline) {
        fiber_sleep(AGREEMENT_POLL);
    }
    buffer_destroy(&poll.body);
    return agreed ? STATUS_OK : FAIL(error, "the nodes do not agree on the schema: try again");
}

Status client_run(Client *client, const Query *query, Arena *arena, Reply *reply, Error *error)
{
    Attempt attempt = {.client = client, .query = query, .arena = arena, .reply = reply};
    Status status = run_with_retries(&attempt, error);

    buffer_destroy(&attempt.body);
    if (status == STATUS_OK && reply->changed_schema) {
        return await_schema_agreement(&attempt, error);
    }
    return status;
}

Status client_run_on_host(Client *client, size_t host, const Query *query, Arena *arena,
                          Reply *reply, Error *error)
{
    Attempt attempt = {client, query, topology_host(client->topology, 0, host), .arena = arena,
                       .reply = reply};
    Status status = try_host(&attempt, error);

    buffer_destroy(&attempt.body);
    return status;
}
