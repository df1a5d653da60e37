/* Runs statements on a cluster: routed by token, prepared where asked, and retried. */
#ifndef PAIL_CQL_DRIVER_DRIVER_H
#define PAIL_CQL_DRIVER_DRIVER_H

#include "cql/driver/topology.h"
#include "cql/protocol/query.h"

typedef struct Driver Driver;

/*
 * `patience` is how long a statement is retried. The driver adds one to `overloads` for each answer
 * that is a timeout or says that the server is overloaded. Every call here may yield.
 */
Status driver_open(const TopologySettings *settings, Millis patience, uint64_t *overloads,
                   Driver **driver, Error *error);
void driver_close(Driver *driver);

/* From now on the server's errors are not retried: whoever is waiting has a policy of their own. */
void driver_hurry(Driver *driver);

const Topology *driver_topology(const Driver *driver);
bool driver_is_to_scylla(const Driver *driver);
size_t driver_host_count(const Driver *driver);

/*
 * The query must be safe to run twice: it is sent again when its outcome is unknown. After a
 * schema change this returns once the reachable nodes agree. On failure `reply->error_code` is
 * the server's last error, if there was one, and the status is STATUS_WAIT if patience ran out.
 * The reply lives in the arena.
 */
Status driver_run(Driver *driver, const Query *query, Arena *arena, Reply *reply, Error *error);

/* Whether a failure is that the database did not allow pail's own role something. */
bool error_is_denial(const Error *error);

/* Only prepares the text, and gives the server's description of it. */
Status driver_prepare(Driver *driver, Bytes text, Arena *arena, Reply *reply, Error *error);

/* Returns once the reachable nodes have the same schema. */
Status driver_await_agreement(Driver *driver, Error *error);

/* Asks one host, once: for tables that are local to each. */
Status driver_run_on_host(Driver *driver, size_t host, const Query *query, Arena *arena,
                          Reply *reply, Error *error);

#endif
