"""Three database nodes at RF 3: losing one, routing by token, and nodes that join and leave."""

import pytest
from support.harness import EVENTS, in_key_order, to_csv
from support.samples import event, skewed_events, write_of
from support.servers import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def db(three_nodes):
    return three_nodes


def requests_by_node(db):
    """What pail's open connections have sent to each node, by the nodes' own count."""
    query = "SELECT driver_name, request_count FROM system_views.clients"
    return {
        host.address: sum(n for name, n in db.session.execute(query, host=host) if name == "pail")
        for host in db.session.cluster.metadata.all_hosts()
        if host.is_up
    }


def test_a_write_goes_to_the_node_that_owns_its_token(db):
    table = db.create(EVENTS, "--replication", 3)
    data = f"app.{db.backing_tables(table)['data']}"
    node = db.driver(table, "--lease", "1h")
    ring = db.session.cluster.metadata.token_map
    owners = set()

    for tenant in [f"tenant-{'é' * length}" for length in range(12)]:
        write = [write_of(event(tenant, "2024-01-01T00:00:00Z", "1"))]
        node.call(write=write)
        (token,) = db.session.execute(
            f"SELECT token(tenant, pail_bucket, pail_part) FROM {data} "
            "WHERE tenant = %s AND pail_bucket = '2024-01' AND pail_part = 0",
            [tenant],
        ).one()
        first_after = next((mark for mark in ring.ring if mark.value >= token), ring.ring[0])
        owner = ring.token_to_host_owner[first_after].address

        before = requests_by_node(db)
        for _ in range(200):
            node.call(write=write)
        assert requests_by_node(db)[owner] - before[owner] >= 200
        owners.add(owner)

    assert len(owners) == 3


@pytest.mark.parametrize("victim", [1, 2])
def test_killing_a_node_mid_import_loses_nothing(db, servers, victim):
    rows = skewed_events(120000, seed=victim)
    table = db.create(EVENTS, "--replication", 3, "--ref-column", "ref", "--target-rows", 2000)
    words = ("import", table, db.file(to_csv(rows)))

    importer = db.start(*words, "--lease", "60s", fault="import.batch_written:freeze:2")
    importer.await_frozen()  # with later batches on their way
    importer.thaw()
    servers.script("kill", victim)
    try:
        assert importer.popen.poll() is None
        importer.finish()
        assert in_key_order(db.rows("export", table)) == in_key_order(rows)
        db.run("erase", table, "--tenant", "big", "--to", "2024-01-05", "--yes")
    finally:
        servers.script("start-node", victim)

    # The node that missed both the rows and the erase now takes part in every quorum.
    servers.await_up(3)
    servers.script("kill", 3)
    try:
        kept = [row for row in rows if row["tenant"] != "big" or row["at"] >= "2024-01-05"]
        assert in_key_order(db.rows("export", table)) == in_key_order(kept)
        found = db.rows("find", table, "--tenant", "big", "ref-5")
        assert found == in_key_order(
            r for r in kept if r["tenant"] == "big" and r["ref"] == "ref-5"
        )
    finally:
        servers.script("start-node", 3)


def test_a_running_node_follows_nodes_that_join_and_leave(db, servers):
    table = db.create(EVENTS, "--replication", 3)
    node = db.driver(table, "--lease", "60s")
    rows = []

    def write_some():
        rows.extend(event(f"t{len(rows)}-{n}", "2024-01-01T00:00:00Z", "1") for n in range(60))
        node.call(write=[write_of(row) for row in rows[-60:]])

    def uses_the_new_node():
        write_some()
        return requests_by_node(db).get("127.0.0.4", 0) > 10

    write_some()
    servers.script("start-node", 4)
    eventually(uses_the_new_node)
    servers.script("nodetool", 4, "decommission")
    servers.script("kill", 4)
    write_some()

    assert in_key_order(db.rows("export", table)) == in_key_order(rows)
