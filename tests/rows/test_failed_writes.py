"""What a write leaves when it fails or its proxy dies, and what a legal hold lets it do."""

import time

import pytest
from support.harness import EVENTS, to_jsonl
from support.proxies import Proxy, Twins
from support.samples import event
from support.servers import eventually
from support.wire import INVALID, UNLOGGED

ROWS = [event("acme", f"2024-0{month}-01T00:00:00Z", "old", "r", "note") for month in (1, 2, 3)]


def insert(table, id, month=1, note="'x'", using=""):
    values = f"'acme', '2024-0{month}-01T00:00:00Z', '{id}', 'r', {note}"
    return f"INSERT INTO {table} (tenant, at, id, ref, note) VALUES ({values}) {using}"


def where(month=1):
    return f"WHERE tenant = 'acme' AND at = '2024-0{month}-01T00:00:00Z' AND id = 'old'"


def keys(db, table):
    return [(row["at"][6], row["id"]) for row in db.rows("export", table)]


def fail_half_way(db, statement):
    with Proxy(db, "--autopilot", "off", fault="batch.before_mirror:fail") as proxy:
        assert proxy.wire().query(statement).error is not None


def test_a_failed_write_that_a_read_has_shown_outlasts_the_switch(cassandra):
    db = cassandra
    table = db.adopt(ROWS)
    mover = db.freeze_at("steer.before_switch", "migrate", table, "--all", "--yes", "--lease", "1s")
    db.run("move", db.move(table)["id"], "pause")

    fail_half_way(db, insert(table, "new"))
    fail_half_way(db, f"DELETE FROM {table} {where(2)}")
    shown = keys(db, table)
    mover.thaw()
    db.run("move", db.move(table)["id"], "resume")
    mover.finish()

    assert db.move(table)["phase"] == "completed"
    assert keys(db, table) == shown == [("1", "new"), ("1", "old"), ("3", "old")]


@pytest.mark.slow
def test_failed_writes_do_not_stop_the_reclaim_nor_hide_a_direct_writer(cassandra):
    db = cassandra
    table = db.adopt(ROWS)
    db.run("migrate", table, "--all", "--yes")
    move = db.move(table)["id"]

    fail_half_way(db, insert(table, "new"))
    fail_half_way(db, f"DELETE FROM {table} {where(2)}")
    db.session.execute(insert(table, "direct"))
    refusal = db.run("move", move, "reclaim", status=1).stderr
    assert "1 row " in refusal and "id=direct" in refusal

    db.session.execute(f"DELETE FROM {table} {where().replace('old', 'direct')}")
    db.run("move", move, "reclaim")
    assert keys(db, table) == [("1", "new"), ("1", "old"), ("3", "old")]


@pytest.mark.slow
def test_a_writer_that_died_half_way_fails_neither_verify_nor_the_reclaim(cassandra):
    db = cassandra
    table = db.adopt(ROWS)
    db.run("migrate", table, "--all", "--yes")
    path = db.file('{"tenant": "acme", "at": "2024-04-01", "id": "new", "note": "x"}', ".jsonl")

    db.kill_at("write.before_mirror", "import", table, path)
    db.run("verify", table)
    db.run("move", db.move(table)["id"], "reclaim")

    assert keys(db, table)[-1] == ("4", "new")


@pytest.fixture
def table(proxy):
    name = proxy.db.create(f"tags set<text>, {EVENTS}", "--ref-column", "ref")
    proxy.db.load(name, ROWS)
    return name


def found(db, table):
    return [row["id"] for row in db.rows("find", table, "--tenant", "acme", "r")]


@pytest.mark.parametrize("sweep", ["erase", "verify"])
def test_a_write_that_is_older_than_the_sweep_of_its_entry_is_found(proxy, table, sweep):
    db, wire = proxy.db, proxy.wire()
    stamp = f"USING TIMESTAMP {time.time_ns() // 1000}"

    # The database refuses the row, after its entry is written.
    assert wire.query(insert(table, "late", note="fromJson('1')", using=stamp)).error
    if sweep == "erase":
        db.run("erase", table, "--tenant", "acme", "--ref", "r", "--yes")
    else:
        db.run("verify", table, "--repair")
    assert db.stored_count(table, "refs") == (0 if sweep == "erase" else 3)
    wire.query(insert(table, "late", using=stamp)).ok()

    assert "late" in found(db, table)


@pytest.mark.slow
def test_a_proxy_that_dies_while_it_shortens_a_ttl_hides_no_row_from_a_search(proxy, table):
    db = proxy.db
    with Proxy(db, "--lease", "1s", fault="write.before_rows:die") as doomed:
        with pytest.raises(OSError):
            doomed.wire().query(insert(table, "old", using="USING TTL 1"))
        doomed.kill()
    proxy.wire().query(insert(table, "brief", using="USING TTL 1")).ok()

    eventually(lambda: db.stored_count(table, "data") == 3)
    eventually(lambda: db.stored_count(table, "refs") <= 3)
    assert found(db, table) == ["old"] * 3


@pytest.mark.slow
def test_an_unlogged_batch_of_one_tenant_is_all_or_nothing(proxy):
    db = proxy.db
    twins = Twins(db, [proxy], EVENTS)
    db.run("adopt", twins.managed, "--yes")
    db.run("migrate", twins.managed, "--all", "--yes")
    db.run("move", db.move(twins.managed)["id"], "close")
    time.sleep(2)  # until then the origin would judge each write, and refuse the bad one
    good = [(insert("{t}", "a", month), []) for month in (1, 2, 3)]

    assert twins.batch(UNLOGGED, [*good, (insert("{t}", "b", 4, "fromJson('1')"), [])]).error
    assert twins.rows("SELECT id FROM {t}") == []

    twins.batch(UNLOGGED, good).ok()
    large = [(insert(twins.managed, "c", month, "?"), [b"x" * 30_000]) for month in (1, 2)]
    answer = proxy.wire().batch(UNLOGGED, large)
    assert answer.error == INVALID and "spans buckets" in answer.message
    assert len(twins.rows("SELECT id FROM {t}")) == 3


def test_a_hold_refuses_writes_that_replace_or_remove_a_value(proxy, table):
    db, wire = proxy.db, proxy.wire()
    wire.query(f"UPDATE {table} SET tags = {{'x', 'y'}} {where()}").ok()
    db.run("hold", table, "--tenant", "acme", "--yes")
    before = db.rows("export", table)

    for change in ("note = 'other'", "note = null", "tags = {'x'}", "tags = tags - {'x'}"):
        answer = wire.query(f"UPDATE {table} SET {change} {where()}")
        assert answer.error == INVALID and "legal hold" in answer.message, change
    json = '{"tenant": "acme", "at": "2024-01-01T00:00:00Z", "id": "old"}'
    assert wire.query(f"INSERT INTO {table} JSON '{json}'").error == INVALID
    assert db.rows("export", table) == before

    wire.query(insert(table, "old", note="'note'")).ok()
    wire.query(insert(table, "old", using="USING TIMESTAMP 1")).ok()
    assert db.rows("export", table) == before
    wire.query(insert(table, "new")).ok()
    wire.query(f"UPDATE {table} SET tags = tags + {{'z'}} {where()}").ok()
    assert [row["tags"] for row in db.rows("export", table)][:2] == [None, ["x", "y", "z"]]


def test_a_hold_lets_an_import_add_rows_and_repeat_them(db):
    table = db.create()
    db.load(table, ROWS)
    db.run("hold", table, "--tenant", "acme", "--yes")
    more = [*ROWS, event("acme", "2024-04-01T00:00:00Z", "new", "r", "x")]

    db.load(table, more)
    for note in ("other", None):
        path = db.file(to_jsonl([{**ROWS[0], "note": note}]), ".jsonl")
        assert "legal hold" in db.run("import", table, path, "--clear-empty", status=1).stderr

    assert db.rows("export", table) == more
