"""Rows that have no value beside their key, whose TTL the database does not tell."""

import time

import pytest
from support.proxies import Twins
from support.servers import eventually

KEY_ONLY = "tag text, at timestamp, id int, PRIMARY KEY (tag, at, id)"
WITH_VALUE = "tag text, at timestamp, id int, note text, PRIMARY KEY (tag, at, id)"
AT = "'2024-01-05'"


def insert(id, using=""):
    return f"INSERT INTO {{t}} (tag, at, id) VALUES ('a', {AT}, {id}) {using}"


def in_buckets(proxy, columns, rest=""):
    twins = Twins(proxy.db, [proxy], columns, rest)
    proxy.db.run("adopt", twins.managed, "--yes")
    proxy.db.run("migrate", twins.managed, "--all", "--yes")
    proxy.db.run("move", proxy.db.move(twins.managed)["id"], "reclaim")
    return twins


def ids(db, table):
    return [row["id"] for row in db.rows("export", table)]


def marker_ttls(db, table):
    """By id, in the newest generation."""
    data = db.backing_tables(table)["data"]
    marker = f"pail_marker_{data.split('_')[2]}"
    rows = db.session.execute(f"SELECT pail_part, id, TTL({marker}) FROM {db.keyspace}.{data}")
    return {id: ttl for _, id, ttl in sorted(rows, key=lambda row: row[0])}


@pytest.mark.slow
def test_a_key_keeps_its_ttl_through_moves_and_archives(proxy, tmp_path):
    db = proxy.db
    twins = in_buckets(proxy, KEY_ONLY, "WITH default_time_to_live = 5000")
    table = twins.managed
    for id, using in enumerate(["", "USING TTL 900", "USING TTL 0"]):
        twins.run(insert(id, using))[0].ok()

    db.run("width", table, "--tenant", "a", "1d", "--from", "2020", "--keep", 0, "--yes")
    db.run("archive", table, "--before", "2025", "--into", tmp_path, "--yes")
    db.run("restore", table, "--yes")

    ttls = marker_ttls(db, table)
    assert 4700 < ttls[0] <= 5000 and 600 < ttls[1] <= 900 and ttls[2] is None


@pytest.mark.slow
def test_a_key_expires_on_both_sides_of_a_move_and_in_an_archive(db, tmp_path):
    table = db.create(KEY_ONLY, rest="WITH default_time_to_live = 25")
    db.load(table, [{"tag": tag, "at": "2024-01-05T00:00:00Z", "id": 1} for tag in "ab"])
    time.sleep(12)

    db.run("width", table, "--tenant", "a", "1d", "--from", "2020", "--yes")
    db.run("archive", table, "--tenant", "b", "--before", "2025", "--into", tmp_path, "--yes")
    time.sleep(17)

    assert ids(db, table) == []
    db.run("verify", table)


@pytest.mark.slow
def test_whether_a_key_outlasts_its_values_stays_as_it_was(proxy, tmp_path):
    db = proxy.db
    twins = in_buckets(proxy, WITH_VALUE)
    where = f"WHERE tag = 'a' AND at = {AT} AND id"
    twins.run(insert(1))
    twins.run(f"UPDATE {{t}} SET note = 'x' {where} IN (1, 2)")

    db.run("width", twins.managed, "--tenant", "a", "1d", "--from", "2020", "--keep", 0, "--yes")
    db.run("archive", twins.managed, "--before", "2025", "--into", tmp_path, "--yes")
    assert len(twins.rows("SELECT * FROM {t} WHERE tag = 'a'")) == 2
    twins.run(f"DELETE note FROM {{t}} {where} IN (1, 2)")

    assert len(twins.rows("SELECT * FROM {t} WHERE tag = 'a'")) == 1


def test_a_migration_stops_at_a_key_whose_ttl_nobody_knows(cassandra):
    db = cassandra
    table = db.adopt([], columns=KEY_ONLY)
    db.session.execute(insert(1, "USING TTL 900").replace("{t}", table))
    db.session.execute(insert(2, "USING TTL 900").replace("{t}", table))

    refusal = db.run("migrate", table, "--all", "--yes", status=1).stderr
    assert "tag=a" in refusal and f"pail set {table} --key-ttl" in refusal
    assert db.move(table)["phase"] == "copying"

    db.run("set", table, "--key-ttl", "1h")
    db.run("migrate", table, "--all", "--yes")
    assert all(3300 < ttl <= 3600 for ttl in marker_ttls(db, table).values())

    db.session.execute(insert(2, "USING TTL 1").replace("{t}", table))
    eventually(lambda: len(list(db.session.execute(f"SELECT id FROM {table}"))) == 1)
    db.run("verify", table)
    db.run("move", db.move(table)["id"], "reclaim")


@pytest.mark.slow
def test_a_key_that_outlived_a_delete_of_its_tenant_is_moved(cassandra):
    db = cassandra
    table = db.adopt([], columns=KEY_ONLY)
    db.run("erase", table, "--tenant", "a", "--yes")
    db.load(table, [{"tag": "a", "at": "2024-01-05T00:00:00Z", "id": 1}])

    db.run("set", table, "--key-ttl", "none")
    db.run("migrate", table, "--all", "--yes")

    assert marker_ttls(db, table) == {1: None} and db.move(table)["note"] is None


def test_verification_compares_when_a_cell_expires(cassandra):
    db = cassandra
    table = db.adopt([], columns=WITH_VALUE)
    write = f"UPDATE {table} USING TIMESTAMP 5 AND TTL %s SET note = 'x' WHERE tag = 'a' AND at = 0"
    db.session.execute(f"{write} AND id = 1", [900])
    db.run("migrate", table, "--all", "--yes")
    db.run("verify", table)

    db.session.execute(f"{write} AND id = 1", [9000])

    outcome = db.run("verify", table, status=1)
    assert "TTLs" in outcome.stdout + outcome.stderr


@pytest.mark.parametrize("step", [None, pytest.param("close", marks=pytest.mark.slow)])
def test_an_old_delete_removes_only_the_keys_that_are_older(proxy, step):
    db, twins = proxy.db, Twins(proxy.db, [proxy], KEY_ONLY)
    table = twins.managed
    for id in range(6):
        twins.run(insert(id), timestamp=100 + 200 * (id % 2))
    db.run("adopt", table, "--yes")
    db.run("set", table, "--key-ttl", "none")
    db.run("migrate", table, "--all", "--yes")
    move = db.move(table)["id"]
    if step:
        db.run("move", move, step)
    delete = f"DELETE FROM {{t}} WHERE tag = 'a' AND at = {AT} AND id"

    twins.run(f"{delete} IN (0, 1)", timestamp=200)[0].ok()
    twins.run(f"{delete} >= 2 AND id <= 3", timestamp=200)[0].ok()
    assert len(twins.rows("SELECT * FROM {t}")) == 4

    db.run("move", move, "reclaim")
    refusal = proxy.wire().query(f"{delete} = 5".replace("{t}", table), timestamp=200)
    assert "has deleted its source" in refusal.message
    twins.run(f"{delete} = 4")[0].ok()
    assert len(twins.rows("SELECT * FROM {t}")) == 3


@pytest.mark.slow
def test_a_replayed_insert_leaves_no_key_where_its_row_was_deleted(proxy):
    db, twins = proxy.db, in_buckets(proxy, WITH_VALUE)
    where, stamp = f"WHERE tag = 'a' AND at = {AT} AND id = 1", next(twins.clock)
    twins.run(insert(1), timestamp=stamp)
    twins.run(f"DELETE FROM {{t}} {where}")
    twins.run(f"UPDATE {{t}} SET note = 'x' {where}")
    db.run("width", twins.managed, "--tenant", "a", "1d", "--from", "2020", "--yes")

    twins.run(insert(1), timestamp=stamp)[0].ok()
    twins.run(f"DELETE note FROM {{t}} {where}")

    assert twins.rows("SELECT * FROM {t}") == []


def test_no_key_ttl_is_given_to_the_rows_of_a_held_tenant(cassandra):
    db = cassandra
    table = db.adopt([{"tag": "a", "at": "2024-01-05", "id": 1}], columns=KEY_ONLY)
    db.run("hold", table, "--tenant", "a", "--yes")
    db.run("set", table, "--key-ttl", "1h")

    assert "legal hold" in db.run("migrate", table, "--tenant", "a", "--yes", status=1).stderr

    db.run("set", table, "--key-ttl", "none")
    db.run("migrate", table, "--tenant", "a", "--yes")
    assert marker_ttls(db, table) == {1: None}
