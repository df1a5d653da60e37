"""Processes that are killed or frozen at the worst moment, while others go on."""

import json
import subprocess
from datetime import UTC, datetime

import pytest
from support.harness import EVENTS, KEY_OPTIONS, in_key_order, to_csv
from support.samples import event, skewed_events, write_of
from support.servers import eventually

ROW = event("a", "2024-01-10T00:00:00Z", "1", "r", "n")
NARROW = ("--tenant", "a", "1d", "--from", "2024")

# Importing these gives the tenant daily buckets in time that is empty, and ROW is in that time.
CROWD = [event("a", f"2024-01-{day}T0{hour}:00:00Z", "c") for day in (15, 16) for hour in (1, 2)]


def crowded_table(db):
    table = db.create(EVENTS, "--target-rows", 3)
    return table, ("import", table, db.file(to_csv(CROWD)))


@pytest.mark.slow_on_cassandra
@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("point", "count"),
    [
        ("create.half_done", 1),
        ("recut.fenced", 1),
        ("recut.checked", 1),
        ("open.before_entry", 1),
        ("open.before_replay", 1),
        ("write.before_references", 1),
        ("write.before_rows", 2),
        ("import.batch_written", 1),
    ],
)
def test_a_killed_import_is_finished_by_running_it_again(db, point, count):
    table = db.new_name()
    rows = [{**row, "id": "same", "ref": None, "note": "n" * 900} for row in skewed_events(3000)]
    rows[7]["ref"] = "r"
    rows *= 2  # identical rows, which only their ordinals tell apart
    words = ["import", table, db.file(to_csv(rows)), *KEY_OPTIONS[:4], "--ref-column", "ref"]

    db.kill_at(point, *words, "--target-rows", 400, count=count)
    db.run(*words, "--target-rows", 400)

    stored = db.rows("export", table)
    assert len({row.pop("pail_id") for row in stored}) == len(rows)
    assert sorted(map(str, stored)) == sorted(map(str, rows))
    assert db.stored_count(table, "data") == len(rows)
    assert max(partition["rows"] for partition in db.rows("partitions", table)) <= 400
    assert len(db.rows("find", table, "--tenant", rows[7]["tenant"], "r")) == 2


@pytest.mark.parametrize(
    "point", ["open.before_replay", "write.before_references", "write.before_rows"]
)
def test_no_row_is_stored_before_it_can_be_found(db, point):
    table = db.create(EVENTS, "--ref-column", "ref")

    db.kill_at(point, "import", table, db.file(to_csv([ROW])))

    assert db.stored_count(table, "directory") == 1
    assert db.stored_count(table, "refs") == (point == "write.before_rows")
    assert db.stored_count(table, "data") == 0
    assert db.rows("find", table, "--tenant", "a", "r") == []


@pytest.mark.parametrize("point", ["open.before_entry", "open.before_replay", "write.before_rows"])
def test_a_delete_that_passes_a_slow_insert_stays(db, point):
    table = db.create()
    later = event("a", "2024-01-20T00:00:00Z", "2")
    insert = db.freeze_at(point, "import", table, db.file(to_csv([ROW, later])))

    db.run("erase", table, "--tenant", "a", "--to", "2024-01-15", "--yes")
    insert.thaw()
    insert.finish()

    assert db.rows("export", table) == [later]


def test_a_slow_delete_reaches_a_bucket_that_is_opened_meanwhile(db):
    table = db.create()
    erase = db.freeze_at("delete.recorded", "erase", table, "--tenant", "a", "--yes")

    db.driver(table).call(write=[write_of(ROW, timestamp=1)])
    erase.thaw()
    erase.finish()

    assert db.rows("export", table) == []


def test_a_delete_stays_when_its_time_gets_a_new_width(db):
    table = db.create()
    node = db.driver(table)
    node.call(write=[write_of(ROW, timestamp=10)])
    move = db.freeze_at("copy.read", "width", table, *NARROW, "--shards", 4, "--lease=1h")

    node.call(tenant=[b"a"], erase_at=20)
    move.thaw()

    assert "mended" not in move.finish().stderr
    assert db.rows("export", table) == []


@pytest.mark.slow_on_cassandra
def test_a_killed_erase_is_finished_by_running_it_again(db):
    table = db.create(EVENTS, "--ref-column", "ref")
    for selection in ([], ["--to", "2025"], ["--ref", "r"]):
        db.load(table, [ROW])
        words = ["erase", table, "--tenant", "a", *selection, "--yes"]

        db.kill_at("erase.before_references", *words)
        assert (db.stored_count(table, "data"), db.stored_count(table, "refs")) == (0, 1)
        db.run(*words)
        assert db.stored_count(table, "refs") == 0


def test_erase_says_when_a_fast_clock_has_kept_a_row(db):
    table = db.create()
    db.driver(table).call(write=[write_of(ROW, timestamp=2**62)])

    assert "still there" in db.run("erase", table, "--tenant", "a", "--yes", status=1).stderr


def test_a_reader_sees_a_bucket_that_another_node_has_just_opened(db):
    table = db.create()
    reader, writer = db.driver(table), db.driver(table)

    for count, year in enumerate((2024, 1950, 2999), 1):
        writer.call(write=[write_of(event("a", f"{year}-01-01T00:00:00Z", "1"))])
        assert len(reader.call(tenant=[b"a"])["rows"]) == count


def test_a_running_node_uses_a_new_width_at_once(db):
    table = db.create()
    node = db.driver(table)
    for number in range(40):  # enough for the node to build its filter of the registry
        node.call(tenant=[f"other-{number}".encode()])
    node.call(tenant=[b"a"])

    db.run("width", table, *NARROW)
    node.call(write=[write_of(ROW)])

    assert db.rows("export", table) == [ROW]


@pytest.mark.parametrize("by_import", [False, True])
def test_a_width_waits_for_a_write_under_way(db, by_import):
    table, crowding = crowded_table(db)
    insert = db.freeze_at(
        "open.before_entry", "import", table, db.file(to_csv([ROW])), "--lease=1h"
    )
    change = db.start(*(crowding if by_import else ("width", table, *NARROW)))

    told = (line for line in change.popen.stderr if b"has no rows of the tenant" not in line)
    assert b"waiting for pail import" in next(told)
    insert.thaw()
    insert.finish()
    change.finish()

    assert db.rows("export", table) == [ROW] + CROWD * by_import


def test_a_writer_that_slept_through_a_change_writes_again(db):
    table = db.create()
    insert = db.freeze_at(
        "write.before_rows", "import", table, db.file(to_csv([ROW])), "--lease=2s"
    )

    db.run("width", table, *NARROW)
    insert.thaw()
    insert.finish()

    assert db.rows("export", table) == [ROW]
    assert [row["bucket"] for row in db.rows("partitions", table)] == ["2024-01-10"]
    db.run("erase", table, "--tenant", "a", "--yes")
    assert db.stored_count(table, "data") == 0  # the copy under the old width too


def test_a_write_into_the_time_calls_a_slow_change_off(db):
    table, crowding = crowded_table(db)
    change = db.freeze_at("recut.checked", *crowding)

    db.driver(table).call(write=[write_of(ROW)])
    change.thaw()
    change.finish()

    assert db.rows("export", table) == [ROW, *CROWD]


def test_a_node_does_not_cache_a_width_that_is_changing(db):
    table, crowding = crowded_table(db)
    node = db.driver(table)
    node.call(tenant=[b"a"])
    change = db.freeze_at("recut.checked", *crowding)

    node.call(tenant=[b"a"])
    change.thaw()
    change.finish()

    assert len(node.call(tenant=[b"a"])["rows"]) == len(CROWD)
    assert db.rows("export", table) == CROWD


@pytest.mark.slow_on_cassandra
def test_a_cursor_outlives_its_node_and_a_change_of_width(db):
    table = db.create()
    rows = [event("a", ROW["at"], f"{number:04}") for number in range(3000)]
    db.run("width", table, *NARROW, "--shards", 64)
    db.load(table, rows)
    first = db.driver(table)
    page = first.call(tenant=[b"a"], page_size=1234)
    first.finish()

    db.run("width", table, "--tenant", "a", "1h", "--shards", 3, "--from", "2024", "--keep", 0)
    db.load(table, [event("a", "2024-01-10T00:02:00Z", "later")])
    rest = db.driver(table).call(tenant=[b"a"], page_size=9999, cursor=page["cursor"])

    ids = [row[1].decode() for row in page["rows"] + rest["rows"]]
    assert ids == [row["id"] for row in rows] + ["later"]


@pytest.mark.slow_on_cassandra
def test_a_stalled_export_holds_nothing_up(db):
    table = db.create()
    rows = [event("a", ROW["at"], f"{number:04}", note="n" * 2000) for number in range(4000)]
    db.load(table, rows)
    export = db.start("export", table, "--lease", "forever", bufsize=0)
    first_byte = export.popen.stdout.read(1).decode()

    db.run("width", table, "--tenant", "a", "1d", "--from", "2025")

    assert first_byte + export.finish().stdout == to_csv(rows)


def test_a_node_with_an_endless_lease_is_waited_for_until_evicted(db):
    table = db.create()
    node = db.driver(table, "--lease", "forever")
    node.call(tenant=[b"a"])
    node.popen.kill()
    node.popen.wait()
    (id,) = (row["id"] for row in db.rows("nodes") if row["lease"] == "forever")

    change = db.start("width", table, *NARROW, "--timeout=2s")
    try:
        eventually(lambda: any(f"evict {id}" in str(row) for row in db.rows("moves", table)), 30)
    finally:
        db.run("nodes", "evict", id, "--yes")
    change.finish()


@pytest.mark.slow_on_cassandra
def test_imports_at_once_lose_nothing(db):
    table = db.create(EVENTS, "--target-rows", 150)
    rows = skewed_events(6000)
    files = [db.file(to_csv(rows[part::3])) for part in range(3)]

    for process in [db.start("import", table, file) for file in files]:
        process.finish()

    assert in_key_order(db.rows("export", table)) == in_key_order(rows)


def test_a_process_frozen_in_a_transaction_is_named_as_the_cause(sqlite):
    table = sqlite.create()
    insert = sqlite.freeze_at("sqlite.before_commit", "import", table, sqlite.file(to_csv([ROW])))

    assert "frozen" in sqlite.run("latest", table, "--tenant=a", "--timeout=1s", status=1).stderr
    insert.thaw()
    insert.finish()
    assert sqlite.rows("export", table) == [ROW]


def test_an_import_that_waits_for_its_pipe_holds_no_lease(sqlite):
    table = sqlite.create()
    waiting = sqlite.start("import", table, "-", "--lease", "forever", stdin=subprocess.PIPE)
    waiting.popen.stdin.write(b"\n" * 300000)  # returns once the import is reading
    waiting.popen.stdin.flush()

    eventually(lambda: sqlite.rows("nodes") == [])
    sqlite.run("width", table, *NARROW)
    waiting.finish(stdin=b'{"tenant": "a", "at": "2024-01-10", "id": "1"}')
    assert [row["bucket"] for row in sqlite.rows("partitions", table)] == ["2024-01-10"]


def test_a_write_that_fails_between_the_sides_of_a_completed_move_is_mended(db):
    table = db.create()
    db.load(table, [ROW])
    db.run("width", table, *NARROW)
    late = event("a", "2024-01-11T00:00:00Z", "2")

    db.kill_at("write.before_mirror", "import", table, db.file(to_csv([late])))
    db.run("verify", table)
    assert in_key_order(db.rows("export", table)) == [ROW, late]


def test_a_manifest_has_the_present_that_its_export_used(sqlite):
    table = sqlite.create()
    sqlite.load(table, [ROW])
    output = sqlite.folder / "out.csv"
    export = sqlite.freeze_at("read.before_rows", "export", table, "--to=now", "--output", output)
    frozen_at = datetime.now(UTC)

    export.thaw()
    export.finish()

    manifest = json.loads((sqlite.folder / "out.csv.manifest.json").read_text())
    assert datetime.fromisoformat(manifest["to"]) < frozen_at


def test_a_move_that_outlives_its_table_spares_the_next_of_that_name(sqlite):
    table = sqlite.create()
    sqlite.load(table, [ROW])
    sqlite.run("width", table, *NARROW, "--detach")
    sqlite.kill_at("drop.before_moves", "drop", table, "--yes")
    sqlite.run("create", "-", stdin=f"CREATE TABLE {table} ({EVENTS})")
    sqlite.load(table, [ROW])

    assert "was dropped" in sqlite.run("move", 1, "rollback", "--yes", status=1).stderr
    sqlite.run("work")
    assert [segment["width"] for segment in sqlite.rows("width", table, "--tenant", "a")] == ["1mo"]
