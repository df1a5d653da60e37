"""A split that needs more parts than a plan has pieces."""

from datetime import datetime, timedelta

import pytest
from support.harness import EVENTS
from support.samples import event

TARGET = 10


def split(db, count, *options, target=TARGET, status=0):
    table, start = db.create(EVENTS, "--target-rows", count), datetime(2024, 1, 1)
    moments = (start + timedelta(seconds=i) for i in range(count))
    db.load(table, [event("a", f"{moment.isoformat()}Z", "1") for moment in moments])
    db.run("set", table, "--target-rows", target)
    words = ("split", table, "--tenant", "a", "--bucket", "2024-01", *options)
    return table, db.run(*words, status=status)


def sizes(db, table):
    return [row["rows"] for row in db.rows("partitions", table, "--tenant", "a")]


@pytest.mark.slow
def test_children_past_the_most_share_a_piece_as_shards(sqlite):
    table, _ = split(sqlite, 25000, "--keep", "0s")

    assert sum(sizes(sqlite, table)) == 25000 and max(sizes(sqlite, table)) <= TARGET


def test_a_hash_split_is_cut_in_time_where_the_most_shards_are_too_few(sqlite):
    table, _ = split(sqlite, 4000, "--strategy", "hash", "--keep", "0s", target=30)

    assert sum(sizes(sqlite, table)) == 4000 and max(sizes(sqlite, table)) <= 30


@pytest.mark.slow
def test_a_split_that_cannot_fit_is_refused(sqlite):
    table, run = split(sqlite, 270_000, target=2, status=1)

    assert "raise the target" in run.stderr
    sqlite.run("move", sqlite.move(table)["id"], "rollback", "--yes")
    assert sizes(sqlite, table) == [270_000]
