/*
 * A renewal writes the node's heartbeat and then reads the state's version. The lease runs from
 * before that write, so it ends before anyone who saw the heartbeat stand still for a lease goes
 * on. It is unbroken only if each renewal ended before the one before ran out. Between renewals a
 * keeper fiber polls the version, so that others seldom wait long.
 */
#include "table/node.h"

#include "runtime/metrics.h"
#include "runtime/random.h"
#include "table/mirror.h"

enum {
    POLL_PERIOD = 200,
    HEARTBEATS_PER_LEASE = 4,
    LONGEST_HEARTBEAT_PERIOD = 15000,
    MOST_RUNS = 5,
    ABANDON_POLL = 10,
    /* Allows for clocks that run at slightly different rates. */
    DRIFT_DIVISOR = 100,
};

void node_init(Node *node, Store *store, NodeSettings settings)
{
    *node = (Node){.store = store, .settings = settings};
    node->entry.id = random_positive();
    node->entry.lease = settings.lease;
    node->entry.description = settings.description;
    node->entry.address = settings.address;
    node->entry.datacenter = settings.datacenter;
}

static void settle(Node *node)
{
    if (node->older_requests == 0) {
        node->settled_version = node->state.version;
    }
}

Status node_read_state(Node *node, Error *error)
{
    Millis began = clock_steady();
    State state;

    TRY(state_read(node->store, &state, error));
    node->state_read_at = MAX_OF(node->state_read_at, began);
    if (state.version > node->state.version) {
        node->state = state;
        node->older_requests += node->current_requests;
        node->current_requests = 0;
        settle(node);
    }
    return STATUS_OK;
}

static Millis heartbeat_period(const Node *node)
{
    return MIN_OF(node->settings.lease / HEARTBEATS_PER_LEASE, LONGEST_HEARTBEAT_PERIOD);
}

static Status renew(Node *node, Error *error)
{
    Millis lease = node->settings.lease;
    Millis lease_end = clock_after(lease == MILLIS_FOREVER ? lease : lease - lease / DRIFT_DIVISOR);
    RosterEntry entry = node->entry;

    entry.heartbeat = clock_write_time();
    entry.version = node->settled_version;
    node->registered = true;
    TRY(mirror_flush(node, error));
    TRY(roster_write(node->store, &entry, error));
    node->entry = entry;
    TRY(node_read_state(node, error));

    if (clock_steady() >= node->lease_end) {
        node->breaks++;
        if (node->lease_end != 0) {
            metrics_count(METRIC_LEASE_BREAKS);
        }
    }
    metrics_set_lease_end(lease_end);
    node->lease_end = lease_end;
    node->next_heartbeat = clock_after(heartbeat_period(node));
    return STATUS_OK;
}

static void await_renewal(Node *node)
{
    while (node->renewing) {
        signal_await(&node->renewed, MILLIS_FOREVER); /* the store's calls have deadlines */
    }
}

Status node_renew(Node *node, Error *error)
{
    await_renewal(node);
    node->renewing = true;
    Status status = renew(node, error);

    node->renewing = false;
    signal_wake(&node->renewed);
    return status;
}

/* Failures are left for requests to meet: they renew a lease that has run out themselves. */
static Status keep_lease(void *argument, Error *error)
{
    Node *node = argument;

    while (!node->leaving) {
        signal_await(&node->keeper_wanted,
                     clock_after(MIN_OF(POLL_PERIOD, heartbeat_period(node))));
        if (!node->leaving && clock_steady() < node->next_heartbeat) {
            status_ignore(node_read_state(node, error));
        }
        if (!node->leaving && (clock_steady() >= node->next_heartbeat ||
                               node->entry.version != node->settled_version)) {
            status_ignore(node_renew(node, error));
        }
    }
    return STATUS_OK;
}

/* If the entry stays, others wait out its lease, as they do for a node that was killed. */
static void give_lease_back(Node *node)
{
    bool is_held = node->registered && clock_steady() < node->lease_end;
    Error unused;

    node->lease_end = 0;
    if (is_held) {
        node->entry.heartbeat = clock_write_time();
        status_ignore(roster_remove(node->store, &node->entry, &unused));
    }
    node->registered = false;
    metrics_set_lease_end(0);
}

static void stand_still_if_abandoned(const Node *node)
{
    while (node->is_abandoned) {
        fiber_sleep(POLL_PERIOD);
    }
}

void node_leave(Node *node)
{
    Error unused;

    meter_free(node->meter);
    node->meter = NULL;
    node->leaving = true;
    signal_wake(&node->keeper_wanted);
    status_ignore(task_await(&node->keeper, &unused));
    stand_still_if_abandoned(node);
    mirror_leave(node);
    give_lease_back(node);
    node->leaving = false;
}

void node_abandon(Node *node)
{
    node->is_abandoned = true;
    while (node->current_requests + node->older_requests > 0 || node->renewing) {
        fiber_sleep(ABANDON_POLL);
    }
    node->renewing = true;
    mirror_leave(node);

    /* A leave that was under way has set the lease's end to 0, and has yet to finish. */
    while (node->registered && node->leaving && node->lease_end == 0) {
        fiber_sleep(ABANDON_POLL);
    }
    give_lease_back(node);
}

Status node_hold_lease(Node *node, Error *error)
{
    if (clock_steady() >= node->lease_end) {
        await_renewal(node);
    }
    if (clock_steady() >= node->lease_end) {
        TRY_IN(node_renew(node, error), error, "cannot take a lease");
    }
    if (!node->keeper.running) {
        node->meter = meter_new(node->store, node->settings.meter);
        task_start(&node->keeper, keep_lease, node);
    }
    return STATUS_OK;
}

Status node_join(Node *node, Error *error)
{
    if (node->state.version == 0) {
        TRY(node_read_state(node, error));
    }
    return node->state.version == 0 ? STATUS_OK : node_hold_lease(node, error);
}

int64_t node_begin_request(Node *node)
{
    node->current_requests++;
    return node->state.version;
}

void node_end_request(Node *node, int64_t version)
{
    if (version == node->state.version) {
        node->current_requests--;
    } else {
        node->older_requests--;
        settle(node);
    }
}

static Status look(Node *node, TaskFunction *function, void *argument, Error *error)
{
    if (node->state.version > 0 && clock_steady() > node->state_read_at + POLL_PERIOD) {
        TRY(node_read_state(node, error));
    }
    return function(argument, error);
}

uint64_t node_lease(const Node *node)
{
    return node->breaks;
}

bool node_has_lease(const Node *node, uint64_t lease)
{
    return lease == node->breaks && clock_steady() < node->lease_end;
}

Status node_run(Node *node, TaskFunction *function, void *argument, Error *error)
{
    if (node->settings.only_looks) {
        return look(node, function, argument, error);
    }
    for (int run = 0; run < MOST_RUNS; run++) {
        TRY(node_hold_lease(node, error));
        stand_still_if_abandoned(node);
        uint64_t lease = node_lease(node);
        int64_t version = node_begin_request(node);
        Status status = function(argument, error);

        node_end_request(node, version);
        if (status != STATUS_OK || node_has_lease(node, lease)) {
            return status;
        }
    }
    return FAIL(error, "the lease ran out during a request %d times: give a longer --lease",
                MOST_RUNS);
}
