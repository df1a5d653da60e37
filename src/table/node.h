/*
 * This process as one of the nodes that share a store. It serves tables only under a lease on the
 * control state, so that whoever changes a layout can wait until no node acts on the old one.
 * Every call may yield.
 */
#ifndef PAIL_TABLE_NODE_H
#define PAIL_TABLE_NODE_H

#include "runtime/task.h"
#include "table/meter.h"
#include "table/roster.h"
#include "table/state.h"

/* A proxy that has not read the state for this long reads it before it passes a statement on. */
enum { NODE_FRESHNESS = 700 };

typedef struct NodeSettings {
    Millis lease;            /* may be MILLIS_FOREVER */
    Millis patience;         /* how much longer than its lease another node is waited for */
    Consistency consistency; /* of rows and references */
    const char *description; /* shown to operators */
    void (*tell)(const char *message); /* hears what a long wait is for; may be NULL */
    const char *address;               /* of a proxy: see RosterEntry */
    const char *datacenter;
    MeterSettings meter;
    /* It takes no lease and writes nothing, so a read that meets a move may be wrong. */
    bool only_looks;
} NodeSettings;

typedef struct MirroredMoves MirroredMoves;

typedef struct Node {
    Store *store;
    NodeSettings settings;
    State state;          /* as last read */
    Millis state_read_at; /* from before that read */
    bool is_stopping;     /* set to have long waits and moves given up */
    Meter *meter;         /* may be NULL; it lasts from the first request until the node leaves */
    MirroredMoves *mirrored; /* mirror.c's own */

    /* The rest is node.c's own. */
    RosterEntry entry;       /* as last written */
    _Atomic bool registered; /* a signal's handler may read it */
    bool is_abandoned;
    Millis lease_end;
    Millis next_heartbeat;
    uint64_t breaks;
    int64_t settled_version;
    size_t current_requests;
    size_t older_requests;
    bool renewing;
    Signal renewed;
    Task keeper;
    bool leaving;
    Signal keeper_wanted;
} Node;

/* The node takes its lease at its first request. It borrows the store. */
void node_init(Node *node, Store *store, NodeSettings settings);

/* Gives the lease back. No request may be under way. A later one takes a lease again. */
void node_leave(Node *node);

/*
 * For a process that is about to die, with other fibers still at work. Lets the requests under way
 * end, and gives the lease back. Any later request or renewal waits for ever.
 */
void node_abandon(Node *node);

/*
 * Runs a request under one unbroken lease. If the lease broke meanwhile, the result does not count
 * and the function is run again, so it must be safe to repeat.
 */
Status node_run(Node *node, TaskFunction *function, void *argument, Error *error);

/*
 * Around work that needs no lease, but that a barrier should wait for while this node is well. The
 * first gives what the second takes. Neither yields.
 */
int64_t node_begin_request(Node *node);
void node_end_request(Node *node, int64_t version);

/* Names the lease that the node has, and tells whether that is still unbroken. Neither yields. */
uint64_t node_lease(const Node *node);
bool node_has_lease(const Node *node, uint64_t lease);

/* Reads the state now, with or without a lease. */
Status node_read_state(Node *node, Error *error);

/* Takes a lease if the node has none, and has it renewed in the background. */
Status node_hold_lease(Node *node, Error *error);

/* The same, unless pail has no table yet, and so no roster to join. */
Status node_join(Node *node, Error *error);

/* Writes a heartbeat and reads the state now. */
Status node_renew(Node *node, Error *error);

#endif
