"""Cassandra fails a read that passes too many tombstones. pail gets through by narrowing it."""

import random
import uuid
from contextlib import closing
from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest
from cassandra import ReadFailure
from cassandra.util import uuid_from_time
from support.harness import Database, in_key_order
from support.proxies import Proxy
from support.samples import event
from support.servers import LocalCassandra, connect

START = datetime(2024, 1, 1)
LOW_THRESHOLD = 100


def bury(db, table, tenant, moments):
    statement = db.session.prepare(
        f"DELETE FROM {table} WHERE tenant = ? AND at IN ? AND id = 'gone'"
    )
    for first in range(0, len(moments), 5000):
        db.session.execute(statement, [tenant, moments[first : first + 5000]])


@pytest.mark.slow
def test_a_tenant_with_110000_deleted_rows_stops_no_command(cassandra):
    db = cassandra
    wide = [event("wide", f"2024-03-01T00:00:{i % 60:02}Z", str(i), "ref") for i in range(300)]
    others = [event(f"small-{i}", "2024-03-01T00:00:00Z", "1") for i in range(20)]
    table = db.adopt(wide + others, "--ref-column", "ref", "--target-rows", 200)
    bury(db, table, "wide", [START + timedelta(seconds=i) for i in range(110_000)])
    with pytest.raises(ReadFailure):
        db.session.execute(f"SELECT * FROM {table} WHERE tenant = 'wide' LIMIT 1")

    assert "wide" in db.run("advise", table).stdout
    assert in_key_order(db.rows("export", table)) == in_key_order(wide + others)
    erase = ("erase", table, "--tenant", "wide", "--to", "2024-03-01T00:00:01Z")
    assert "would erase 5 rows" in db.run(*erase, "--dry-run").stdout
    assert "300 rows, verified" in db.run("migrate", table, "--wide", "--yes").stdout
    db.run("verify", table)
    assert "erased 5 rows" in db.run(*erase, "--yes").stdout
    db.run(*erase, "--check")
    db.run("move", db.move(table)["id"], "reclaim", "--yes")
    left = [row for row in wide if not row["at"].startswith("2024-03-01T00:00:00")]
    assert in_key_order(db.rows("export", table)) == in_key_order(left + others)


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    """A node that fails a read at few tombstones, and a proxy in front of it."""
    folder = tmp_path_factory.mktemp("strict")
    settings = [f"tombstone_{kind}_threshold: {LOW_THRESHOLD}" for kind in ("warn", "failure")]
    options = [word for setting in settings for word in ("--setting", setting)]
    with LocalCassandra(folder / "cassandra", options=options) as server:
        session = connect(server.url)
        session.execute(
            "CREATE KEYSPACE app WITH replication = "
            "{'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
        )
        with (
            closing(Database(folder, ["--db", server.url], "app", session)) as db,
            Proxy(db) as one,
        ):
            yield one
        session.cluster.shutdown()


def random_uuid(chance, version):
    return uuid.UUID(int=chance.getrandbits(128), version=version)


TIMES = {
    "timestamp": lambda i, chance: START + timedelta(milliseconds=i),
    "timeuuid": lambda i, chance: uuid_from_time(START + timedelta(days=i)),
    "date": lambda i, chance: date(1969, 1, 1) + timedelta(days=i),
    "int": lambda i, chance: i - 200,
    "bigint": lambda i, chance: chance.getrandbits(64) - 2**63,
    "varint": lambda i, chance: 1_700_000_000 + i,
}
IDS = {
    "text": lambda i, chance: f"request-é-{chance.choice('aд中😀')}{i}",
    "ascii": lambda i, chance: "a" * (i % 7) + f"~{i}",
    "blob": lambda i, chance: b"\xff\0" + chance.randbytes(4),
    "uuid": lambda i, chance: random_uuid(chance, chance.choice([1, 4])),
    "timeuuid": lambda i, chance: uuid_from_time(START, chance.getrandbits(48), i),
    "smallint": lambda i, chance: i - 200,
    "time": lambda i, chance: i * 1000,
    "float": lambda i, chance: i / 8 - 30,
    "double": lambda i, chance: -(1.1**i),
    "decimal": lambda i, chance: Decimal(i - 200) / 100,
    "inet": lambda i, chance: f"10.0.{i // 256}.{i % 256}" if i % 2 else f"2001:db8::{i:x}",
    "frozen<tuple<int, text>>": lambda i, chance: (i, "x"),
    "frozen<list<int>>": lambda i, chance: [i, 1],
    "frozen<map<int, text>>": lambda i, chance: {i: "x"},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("place", "kind"), [("at", kind) for kind in TIMES] + [("id", kind) for kind in IDS]
)
def test_rows_are_found_among_the_tombstones_of_any_key(strict, place, kind):
    """The plain table has the live rows alone. A key's second column varies at one instant."""
    db, chance = strict.db, random.Random(kind)
    types = {"at": "timestamp", "id": "int", place: kind}
    order = [chance.choice(["ASC", "DESC"]) for _ in types]
    plain, table = db.new_name(), db.new_name()
    values = [(TIMES if place == "at" else IDS)[kind](i, chance) for i in range(600)]
    keys = [(value, 1) if place == "at" else (START, value) for value in values]
    for name in (plain, table):
        db.session.execute(
            f"CREATE TABLE {name} (tenant int, at {types['at']}, id {types['id']}, "
            "PRIMARY KEY (tenant, at, id)) "
            f"WITH CLUSTERING ORDER BY (at {order[0]}, id {order[1]})"
        )
        insert = db.session.prepare(f"INSERT INTO {name} (tenant, at, id) VALUES (?, ?, ?)")
        for tenant, index in [(0, 0), (1, 250), (1, 251), (1, 400), (3, 599)]:
            db.session.execute(insert, [tenant, *keys[index]])
    delete = db.session.prepare(f"DELETE FROM {table} WHERE tenant = ? AND at = ? AND id = ?")
    for index, key in enumerate(keys):
        for tenant in (2,) if index in (250, 251, 400) else (1, 2):
            db.session.execute(delete, [tenant, *key])
    with pytest.raises(ReadFailure):
        db.session.execute(f"SELECT * FROM {table} WHERE tenant = 1")
    db.run("adopt", table, *(["--time-unit", "s"] if "int" in types["at"] else []))

    wire = strict.wire()
    for rest in (
        "",
        "WHERE tenant = 1 ORDER BY at ASC",
        "WHERE tenant = 1 ORDER BY at DESC LIMIT 2",
    ):
        assert wire.rows(f"SELECT * FROM {table} {rest}") == wire.rows(
            f"SELECT * FROM {plain} {rest}"
        )


@pytest.mark.slow
def test_every_tenant_is_listed_when_each_has_a_few_tombstones(strict):
    db = strict.db
    rows = [event(f"tenant-{i}", "2024-03-01T00:00:00Z", "1") for i in range(1200)]
    table = db.adopt(rows)
    for row in rows:
        bury(db, table, row["tenant"], [START, START + timedelta(seconds=1)])

    assert in_key_order(db.rows("export", table)) == in_key_order(rows)


@pytest.mark.slow
def test_one_row_of_too_many_tombstones_names_the_way_out(strict):
    db = strict.db
    table = db.adopt([], columns="k int, at timestamp, tags set<int>, PRIMARY KEY (k, at)")
    gone = ", ".join(map(str, range(2 * LOW_THRESHOLD)))
    db.session.execute(f"UPDATE {table} SET tags = tags - {{{gone}}} WHERE k = 1 AND at = 0")

    assert "raise tombstone_failure_threshold" in db.run("export", table, status=1).stderr
