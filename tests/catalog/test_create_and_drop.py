"""Making and dropping a table, beside other processes and after one that stopped."""

import pytest
from support.harness import EVENTS, KEY_OPTIONS, to_jsonl
from support.samples import event
from support.web import Server

ROWS = [event("a", "2024-01-01T00:00:00Z", "1")]


def has_origin(db, table):
    query = "SELECT * FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
    return bool(db.session.execute(query, table.split(".")))


def test_an_origin_that_pail_did_not_make_goes_only_when_the_user_says_so(cassandra):
    table = cassandra.adopt(ROWS)

    refusal = cassandra.run("drop", table, "--yes", status=2).stderr
    assert "--keep-origin" in refusal and "--drop-origin" in refusal
    cassandra.run("drop", table, "--keep-origin", "--drop-origin", "--yes", status=2)
    assert cassandra.rows("export", table) == ROWS

    cassandra.run("drop", table, "--drop-origin", "--yes")
    assert not has_origin(cassandra, table) and cassandra.backing_tables(table) == {}


def test_a_drop_that_is_run_again_spares_a_new_table_of_the_name(cassandra):
    table = cassandra.create()
    cassandra.kill_at("drop.before_record", "drop", table, "--yes")
    cassandra.session.execute(f"CREATE TABLE {table} ({EVENTS})")

    assert "--keep-origin" in cassandra.run("drop", table, "--yes", status=2).stderr
    cassandra.run("drop", table, "--keep-origin", "--yes")
    assert has_origin(cassandra, table)


@pytest.mark.slow
def test_http_asks_about_the_origin_too_and_finishes_a_drop(cassandra):
    table = cassandra.adopt(ROWS)
    path = f"/v1/tables/{table}"
    with Server(cassandra) as server:
        assert "drop-origin" in server.problem(400, "DELETE", path)
        assert cassandra.rows("export", table) == ROWS

        cassandra.kill_at("drop.half_done", "drop", table, "--keep-origin", "--yes")
        assert server.call("DELETE", path, drop_origin="true") == {"dropped": table}
        server.problem(404, "DELETE", path, drop_origin="true")
    assert not has_origin(cassandra, table) and cassandra.backing_tables(table) == {}


def test_a_drop_with_an_archive_away_leaves_the_table_in_use(sqlite):
    table, place = sqlite.create(), sqlite.folder / "cold"
    sqlite.load(table, [*ROWS, event("a", "2025-01-01T00:00:00Z", "2")])
    sqlite.run("archive", table, "--tenant", "a", "--before", "2024-06", "--into", place)
    place.rename(sqlite.folder / "away")

    assert "away" in sqlite.run("drop", table, "--yes", status=1).stderr
    assert sqlite.rows("tables")[0]["state"] == "ready"


@pytest.mark.slow
def test_of_imports_that_race_to_make_a_table_one_at_least_succeeds(db):
    table = db.new_name()
    files = [db.file(to_jsonl([{**ROWS[0], "id": id}]), ".jsonl") for id in "abcd"]

    racers = [db.start("import", table, file, *KEY_OPTIONS) for file in files]

    won = [id for id, racer in zip("abcd", racers, strict=True) if racer.popen.wait() == 0]
    assert won and [row["id"] for row in db.rows("export", table)] == won
    db.run("drop", table, "--yes")
    assert db.backing_tables(table) == {}


@pytest.mark.slow
def test_a_creator_that_was_taken_for_dead_leaves_the_table_to_the_other(db):
    table = db.new_name()
    schema = db.file(f"CREATE TABLE IF NOT EXISTS {table} ({EVENTS})", ".cql")
    sleeper = db.freeze_at("create.before_relation", "create", schema)

    db.run("create", schema)
    db.load(table, ROWS)
    sleeper.thaw()

    assert "there already" in sleeper.finish().stdout
    assert db.rows("export", table) == ROWS


def test_a_creator_that_slept_through_a_drop_leaves_no_table_behind(db):
    table = db.new_name()
    schema = db.file(f"CREATE TABLE {table} ({EVENTS})", ".cql")
    sleeper = db.freeze_at("create.before_relation", "create", schema)

    db.run("drop", table, "--yes")
    sleeper.thaw()

    assert "was dropped" in sleeper.finish(1).stderr
    assert db.backing_tables(table) == {}
