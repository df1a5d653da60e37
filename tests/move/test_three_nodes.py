"""Moves on three database nodes at RF 3, under traffic, while workers and nodes fail."""

import copy
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest
from support.harness import in_key_order
from support.samples import START, bigint, event, iso, millis, skewed_events, write_of
from support.servers import eventually

pytestmark = pytest.mark.slow

PATIENCE = 400


@pytest.fixture
def db(three_nodes):
    three_nodes.session.execute(
        "CREATE KEYSPACE IF NOT EXISTS app WITH replication = "
        "{'class': 'NetworkTopologyStrategy', 'replication_factor': 3}"
    )
    return three_nodes


def adopted_write(row):
    """A cluster lists the columns outside the key by name."""
    return write_of({**row, "ref": row["note"], "note": row["ref"]})


class Traffic:
    """Late events, overwrites and deletes on two nodes, each checked by a read on the other."""

    def __init__(self, db, table, rows):
        self.nodes = [db.driver(table, "--lease", "30s") for _ in range(2)]
        self.rows = {(row["tenant"], row["at"], row["id"]): row for row in rows}
        self.chance = random.Random(1)
        self.steps = 0
        self.stopping = False

    def step(self):
        chance = self.chance
        writer, reader = chance.sample(self.nodes, 2)
        tenant = chance.choice(["big", "big", "big", "small-01", "newcomer"])
        moment = START + timedelta(seconds=chance.randrange(-86400, 11 * 86400))
        start, end = iso(moment), iso(moment + timedelta(minutes=10))
        where = {
            "tenant": [tenant.encode()],
            "start": [[bigint(millis(start))], False],
            "end": [[bigint(millis(end))], False],
        }

        def keys():
            return sorted(key for key in self.rows if key[0] == tenant and start <= key[1] < end)

        if chance.random() < 0.2:
            writer.call(**where, erase_at=time.time_ns() // 1000)
            for key in keys():
                del self.rows[key]
        else:
            written = [*keys()[:2], (tenant, start, f"late-{self.steps}")]
            self.rows |= {key: event(*key, "ref-6", f"step {self.steps}") for key in written}
            writer.call(write=[adopted_write(self.rows[key]) for key in written])

        expected = [tuple(adopted_write(self.rows[key])["cells"]) for key in keys()]
        assert reader.call(**where)["rows"] == expected
        self.steps += 1

    def run(self):
        while not self.stopping:
            self.step()
            time.sleep(0.03)


@contextmanager
def traffic_on(db, table, rows):
    traffic = Traffic(db, table, rows)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(traffic.run)
        try:
            yield traffic
            eventually(lambda: traffic.steps > 100 or running.done(), PATIENCE)
        finally:
            traffic.stopping = True
            running.result()
    assert traffic.steps > 100


def await_copying(db, table, least_rows):
    def has_got_there():
        move = db.move(table)
        return move["phase"] == "copying" and move["rows"] > least_rows and move["rows"]

    return eventually(has_got_there, PATIENCE, pause=1)


def see_through_failures(db, servers, table):
    """One worker is killed, one is frozen until after the reclaim, and a database node is lost."""
    id = db.move(table)["id"]
    killed = db.start("work", table, "--lease", "5s")
    copied = await_copying(db, table, 0)
    killed.popen.kill()
    killed.finish(status=-signal.SIGKILL)

    frozen = db.start("work", table, "--lease", "5s")
    await_copying(db, table, copied + 1000)
    frozen.popen.send_signal(signal.SIGSTOP)

    servers.script("kill", 2)
    try:
        db.run("move", id, "--max-rate", 0)
        impatient = copy.copy(db)
        impatient.options = [*db.options[:-1], "15s"]  # of --timeout
        last = impatient.start("work", table, "--lease", "30s")
        eventually(lambda: "replica" in (db.move(table)["waiting"] or ""), PATIENCE, pause=2)
        assert db.move(table)["phase"] == "verifying"
    finally:
        servers.script("start-node", 2)
    last.finish()
    assert db.move(table)["note"] is None

    db.run("move", id, "reclaim")
    frozen.thaw()
    frozen.finish()


def assert_holds(db, table, rows):
    assert in_key_order(db.rows("export", table)) == in_key_order(rows)
    found = db.rows("find", table, "--tenant", "big", "ref-6")
    assert found == in_key_order(r for r in rows if (r["tenant"], r["ref"]) == ("big", "ref-6"))
    db.run("verify", table)


def test_a_migration_and_a_split_lose_nothing(db, servers):
    rows = skewed_events(24000)
    table = db.adopt(rows, "--ref-column", "ref", "--target-rows", 20000)

    with traffic_on(db, table, rows) as traffic:
        db.run("migrate", table, "--all", "--max-rate", 600, "--detach", "--yes")
        see_through_failures(db, servers, table)
    assert_holds(db, table, traffic.rows.values())
    assert db.session.execute(f"SELECT count(*) FROM {table}").one() == (0,)

    db.run("set", table, "--target-rows", 2000)
    with traffic_on(db, table, traffic.rows.values()) as traffic:
        db.run("split", table, "--tenant=big", "--bucket=2024-01", "--max-rate=400", "--detach")
        see_through_failures(db, servers, table)
    assert_holds(db, table, traffic.rows.values())
    assert max(partition["rows"] for partition in db.rows("partitions", table)) <= 2000


def test_what_one_replica_alone_holds_is_found(db, servers):
    """A row in the origin, and a wrong, a missing and an extra one in the target."""
    rows = in_key_order(row for row in skewed_events(200) if row["tenant"] == "big")
    table = db.adopt(rows)
    data = f"app.{db.backing_tables(table)['data']}"
    words = ("migrate", table, "--tenant", "big", "--yes")
    db.kill_at("verify.between_sides", *words)
    (part,) = db.session.execute(f"SELECT pail_part FROM {data}").one()
    where = f"tenant = 'big' AND pail_bucket = '2024-01' AND pail_part = {part}"
    wrong, missing = (f"{where} AND at = '{row['at']}' AND id = '{row['id']}'" for row in rows[1:3])
    lone = event("big", "2024-01-20T00:00:00Z", "lone", note="n")

    with servers.only_first_node(db.session) as execute:
        execute(f"UPDATE {data} SET note = 'wrong' WHERE {wrong}")
        execute(f"DELETE FROM {data} WHERE {missing}")
        execute(f"UPDATE {data} SET note = 'extra' WHERE {wrong[:-1]} too'")
        values = f"'big', '{lone['at']}', 'lone', 'n'"
        execute(f"INSERT INTO {table} (tenant, at, id, note) VALUES ({values})")

    assert "4 wrong" in db.run("verify", table, status=1).stdout
    db.run(*words)
    assert db.rows("export", table) == [*rows, lone]

    with servers.only_first_node(db.session) as execute:
        execute(f"INSERT INTO {table} (tenant, at, id) VALUES ('big', '2024-02-01', 'stray')")
    assert "id=stray" in db.run("move", db.move(table)["id"], "reclaim", status=1).stderr
