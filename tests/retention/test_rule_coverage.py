"""A rule covers every row, wherever it is, and what has gone from reads does not just return."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from support.archives import archiving, assert_holds, filled, objects, read_with_duckdb
from support.harness import in_key_order
from support.samples import event, iso, write_of

NOW = datetime.now(UTC)

# The rule cuts a month in its middle, whatever the day and however long the tests take.
MIDDLE = (NOW - timedelta(days=100)).replace(day=15)
KEEP = ("--keep", f"{(NOW - MIDDLE).days}d", "--yes")
EXPIRED, KEPT = [-200, -9, -2], [3, 60]
LATER = iso(MIDDLE + timedelta(days=30))[:7]

# The count of `steer.before_step` at which an expiry has taken its rows from reads.
SWITCHED = 5


def rows_of(tenants, days=EXPIRED + KEPT):
    return in_key_order(
        event(tenant, iso(MIDDLE + timedelta(days=day)), "1", f"r{day}", "n")
        for tenant in tenants
        for day in days
    )


def count_in(db, table):
    return db.session.execute(f"SELECT count(*) FROM {table}").one()[0]


@pytest.mark.slow_on_cassandra
def test_no_row_outlives_its_rule_by_more_than_a_day(db):
    table = filled(db, rows_of("ah") + rows_of("b", KEPT))
    db.run("hold", table, "--tenant", "h")

    doomed = db.rows("retain", table, *KEEP, "--dry-run")
    assert [(row["tenant"], row["because"]) for row in doomed] == [
        ("a", "expired"),
        ("a", "has expired rows"),
    ]
    assert doomed[1]["bucket"] == iso(MIDDLE)[:7]

    assert "other expired rows of 1 tenant" in db.run("retain", table, *KEEP).stdout
    kept = rows_of("ab", KEPT) + rows_of("h")
    assert_holds(db, table, kept)
    assert db.stored_count(table, "data") == db.stored_count(table, "refs") == len(kept)

    records = db.stored_count(table, "directory")
    assert "other" not in db.run("retain", table).stdout
    assert db.stored_count(table, "directory") == records


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_it_asks_before_part_of_a_bucket_goes(sqlite, order):
    rows = rows_of("a", [-2, 3])
    table = filled(sqlite, rows, rest=f"WITH CLUSTERING ORDER BY (at {order}, id ASC)")
    assert "--yes" in sqlite.run("retain", table, *KEEP[:2], status=1).stderr
    assert_holds(sqlite, table, rows)
    sqlite.run("retain", table, *KEEP)
    assert_holds(sqlite, table, rows[1:])


@pytest.mark.parametrize("closes", [True, False], ids=["retained", "completed"])
def test_one_run_empties_a_moves_source_of_the_buckets_that_it_drops(sqlite, closes):
    table = filled(sqlite, rows_of("a", [-200, 60]))
    sqlite.run("width", table, "1d", "--tenant", "a", "--from", "2001", "--to", LATER)
    if closes:
        sqlite.run("move", sqlite.move(table)["id"], "close")
    sqlite.run("retain", table, *KEEP)
    sqlite.run("erase", table, "--tenant", "a", "--to", iso(MIDDLE), "--check")
    assert_holds(sqlite, table, rows_of("a", [60]))


def test_lifting_a_hold_warns_of_the_rule_that_then_applies(sqlite):
    table = filled(sqlite, rows_of("h"))
    hold = ("hold", table, "--tenant", "h")
    sqlite.run(*hold)
    assert "retention" not in sqlite.run(*hold, "--lift").stderr
    sqlite.run(*hold)
    sqlite.run("retain", table, *KEEP)
    assert "next run of retention deletes" in sqlite.run(*hold, "--lift").stderr


def test_a_rule_reaches_the_origin_and_both_sides_of_a_kept_migration(cassandra):
    db = cassandra
    table = db.adopt(rows_of(["wide", "small", "held"]))
    db.run("migrate", table, "--tenant", "wide", "--yes")
    move = db.move(table)["id"]
    db.run("hold", table, "--tenant", "held")

    assert "other expired rows of 2 tenants" in db.run("retain", table, *KEEP).stdout
    kept = rows_of(["wide", "small"], KEPT) + rows_of(["held"])
    assert_holds(db, table, kept)
    assert (count_in(db, table), db.stored_count(table, "data")) == (len(kept), len(KEPT))

    db.run("move", move, "rollback", "--yes")
    assert_holds(db, table, kept)
    db.run("hold", table, "--tenant", "held", "--lift")


def test_a_rule_reaches_a_released_table(cassandra):
    table, plain = cassandra.adopt(rows_of("ab")), cassandra.new_name()
    cassandra.run("release", table, "--into", plain, "--ranges", 1)
    cassandra.run("retain", table, *KEEP)
    assert_holds(cassandra, table, rows_of("ab", KEPT))
    assert count_in(cassandra, plain) == count_in(cassandra, table) == 2 * len(KEPT)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("ending", ["rollback", "reclaim"])
@pytest.mark.parametrize("steps", [1, 3, None])
def test_a_rule_reaches_time_that_is_being_moved(sqlite, steps, ending):
    table = filled(sqlite, rows_of("ab"))
    words = ("width", table, "--tenant", "a", "1d", "--from", "2000")
    sqlite.kill_at("steer.before_step", *words, count=steps) if steps else sqlite.run(*words)
    move = sqlite.move(table)

    sqlite.run("retain", table, *KEEP)
    assert_holds(sqlite, table, rows_of("ab", KEPT))
    assert sqlite.rows("moves", table)[0]["phase"] == move["phase"]

    sqlite.run(*words)
    sqlite.run("move", move["id"], ending, "--yes")
    sqlite.run("retain", table)
    assert_holds(sqlite, table, rows_of("ab", KEPT))
    assert sqlite.stored_count(table, "data") == 2 * len(KEPT)


@pytest.mark.slow_on_cassandra
def test_expired_rows_leave_the_archive_in_one_move_for_all_that_follow_the_default(db):
    table = filled(db, rows_of("abch"))
    db.run("width", table, "--tenant", "c", "1y", "--from", "2000", "--keep", 0)
    db.run(*archiving(db, table, LATER))
    db.run("hold", table, "--tenant", "h")
    before = db.move(table)["id"]

    assert "other expired rows of 3 tenants" in db.run("retain", table, *KEEP).stdout
    kept = rows_of("abc", KEPT) + rows_of("h")
    assert_holds(db, table, kept)
    assert read_with_duckdb(db) == [row for row in kept if row["at"] < LATER]
    moves = [move for move in db.rows("moves", table) if move["id"] > before]
    assert not {"a", "b"} & {move["tenant"] for move in moves}


@pytest.mark.parametrize(
    "point",
    ["delete.recorded", "retain.after_delete", "archive.before_record", "archive.before_removal"],
)
def test_a_run_that_is_killed_in_archived_time_is_finished_by_the_next(sqlite, point):
    table = filled(sqlite, rows_of("a", [-9, -2, 3]) + rows_of("b", [-2]))
    sqlite.run(*archiving(sqlite, table, LATER))
    sqlite.kill_at(point, "retain", table, *KEEP)
    sqlite.run("retain", table, *KEEP)
    assert read_with_duckdb(sqlite) == rows_of("a", [3])
    assert sqlite.stored_count(table, "refs") == 1
    assert {move["phase"] for move in sqlite.rows("moves", table)} == {"reclaimed"}


def test_a_run_that_leaves_an_expired_row_fails_and_says_why(sqlite):
    table = filled(sqlite, rows_of("b"))
    tomorrow = int((time.time() + 86400) * 1e6)
    sqlite.driver(table).call(write=[write_of(*rows_of("a", [-2]), timestamp=tomorrow)])

    complaint = sqlite.run("retain", table, *KEEP, status=1).stderr
    assert "tenant a: expired rows are still in the bucket" in complaint
    assert_holds(sqlite, table, rows_of("a", [-2]) + rows_of("b", KEPT))


def test_a_run_that_cannot_rewrite_an_object_fails_and_names_it(sqlite):
    table = filled(sqlite, rows_of("a", [-2, 3]))
    sqlite.run(*archiving(sqlite, table, LATER))
    (lost,) = objects(sqlite)
    lost.unlink()
    assert lost.name in sqlite.run("retain", table, *KEEP, status=1).stderr


@pytest.mark.parametrize("saving", [("hold",), ("retain", "--keep", "forever")])
def test_a_hold_or_a_longer_rule_stops_a_delete_that_was_about_to_begin(sqlite, saving):
    rows = rows_of("a", [-2, 3])
    table = filled(sqlite, rows)
    pruner = sqlite.freeze_at("retain.before_delete", "retain", table, *KEEP, "--lease", "1s")
    sqlite.run(saving[0], table, "--tenant", "a", *saving[1:])
    pruner.thaw()
    pruner.finish(status=1)
    assert_holds(sqlite, table, rows)


def interrupted(db, tenants):
    """A table whose expiry has taken the rows of day -200 from reads, and got no further."""
    table = filled(db, rows_of(tenants, [-200, 60]))
    db.kill_at("steer.before_step", "retain", table, *KEEP, count=SWITCHED)
    assert_holds(db, table, rows_of(tenants, [60]))
    return table


@pytest.mark.parametrize("words", [KEEP, ("--keep", "80d", "--yes"), ("--tenant", "a", *KEEP)])
def test_a_rule_that_lets_the_same_rows_go_finishes_an_interrupted_run(sqlite, words):
    table = interrupted(sqlite, "ab")
    again = sqlite.run("retain", table, *words)
    assert "finished an earlier run" in again.stdout and "come back" not in again.stderr
    assert_holds(sqlite, table, rows_of("ab", [60]))
    assert sqlite.stored_count(table, "data") == sqlite.stored_count(table, "refs") == 2


def test_an_interrupted_run_is_finished_on_a_cluster(cassandra):
    table = interrupted(cassandra, "a")
    cassandra.run("retain", table, *KEEP)
    assert_holds(cassandra, table, rows_of("a", [60]))


@pytest.mark.parametrize("saving", [("hold",), ("retain", "--keep", "forever")])
def test_what_saves_rows_that_had_gone_from_reads_says_so(sqlite, saving):
    table = interrupted(sqlite, "ab")
    told = sqlite.run(saving[0], table, "--tenant", "a", *saving[1:]).stderr
    assert "come back, of every tenant" in told
    sqlite.run("retain", table)
    assert_holds(sqlite, table, rows_of("a", [-200, 60]) + rows_of("b", [60]))


def test_a_longer_rule_brings_back_only_what_it_keeps(sqlite):
    table = filled(sqlite, rows_of("a", [-900, -200, 60]))
    sqlite.kill_at("steer.before_step", "retain", table, *KEEP, count=SWITCHED)
    assert "come back" in sqlite.run("retain", table, "--keep", "600d", "--yes").stderr
    assert_holds(sqlite, table, rows_of("a", [-200, 60]))


def test_a_hold_that_is_placed_again_leaves_the_expiry_of_others_alone(sqlite):
    table = filled(sqlite, rows_of("ah", [-200, 60]))
    sqlite.run("hold", table, "--tenant", "h")
    sqlite.kill_at("steer.before_step", "retain", table, *KEEP, count=SWITCHED)
    sqlite.run("hold", table, "--tenant", "h", "--reason", "case 8")
    assert_holds(sqlite, table, rows_of("a", [60]) + rows_of("h", [-200, 60]))


def test_a_run_expires_again_what_an_unfinished_rollback_gives_back(sqlite):
    table = interrupted(sqlite, "ab")
    sqlite.kill_at("steer.before_step", "hold", table, "--tenant", "a")
    sqlite.run("retain", table)
    assert_holds(sqlite, table, rows_of("a", [-200, 60]) + rows_of("b", [60]))
