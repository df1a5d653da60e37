/* Runs statements on a cluster: routed by token, prepared where asked, and retried. */
#ifndef PAIL_CQL_CLIENT_H
#define PAIL_CQL_CLIENT_H

#include "cql/query.h"
#include "cql/topology.h"

typedef struct Client Client;

/* `patience` is how long a statement is retried. Every call here may yield. */
Status client_open(const TopologySettings *settings, Millis patience, Client **client,
                   Error *error);
void client_close(Client *client);

/* From now on the server's errors are not retried: whoever is waiting has a policy of their own. */
void client_hurry(Client *client);

const Topology *client_topology(const Client *client);
bool client_is_to_scylla(const Client *client);
size_t client_host_count(const Client *client);

/* How many answers so far were a timeout, or said that the server is overloaded. */
uint64_t client_setbacks(const Client *client);

/*
 * The query must be safe to run twice: it is sent again when its outcome is unknown. After a
 * schema change this returns once the reachable nodes agree. On failure `reply->error_code` is
 * the server's last error, if there was one, and the status is STATUS_WAIT if patience ran out.
 * The reply lives in the arena.
 */
Status client_run(Client *client, const Query *query, Arena *arena, Reply *reply, Error *error);

/* Whether a failure is that the database did not allow pail's own role something. */
bool error_is_denial(const Error *error);

/* Only prepares the text, and gives the server's description of it. */
Status client_prepare(Client *client, Bytes text, Arena *arena, Reply *reply, Error *error);

/* Returns once the reachable nodes have the same schema. */
Status client_await_agreement(Client *client, Error *error);

/* Asks one host, once: for tables that are local to each. */
Status client_run_on_host(Client *client, size_t host, const Query *query, Arena *arena,
                          Reply *reply, Error *error);

#endif
