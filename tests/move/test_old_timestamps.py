"""Writes whose timestamps are older than a move, held against the plain table."""

import time

import pytest
from support.proxies import Twins
from support.servers import eventually
from support.wire import INVALID

COLUMNS = "k text, at timestamp, id int, a text, b text, tags set<text>, PRIMARY KEY (k, at, id)"
DAY = 86_400_000
START = 1_704_067_200_000  # 2024-01-01

# What deletes each row, or some of it. The last three are never deleted.
DELETES = [
    "DELETE FROM {t} WHERE {key}",
    "DELETE a FROM {t} WHERE {key}",
    "UPDATE {t} SET b = null WHERE {key}",
    "UPDATE {t} SET tags = tags - {'x'} WHERE {key}",
    "UPDATE {t} SET tags = {'z'} WHERE {key}",
    "DELETE FROM {t} WHERE k = 'acme' AND at >= {at} AND at < {at} + 1d",
    None,
    None,
    None,
]


def at(number):
    return START + 9 * number * DAY


def key(number, tenant="acme"):
    return f"k = '{tenant}' AND at = {at(number)} AND id = {number}"


def insert(number, tenant="acme"):
    values = f"'{tenant}', {at(number)}, {number}, 'a', 'b', {{'x', 'y'}}"
    return f"INSERT INTO {{t}} (k, at, id, a, b, tags) VALUES ({values})"


def update(number):
    return f"UPDATE {{t}} SET a = 'c', b = 'd', tags = tags + {{'x', 'w'}} WHERE {key(number)}"


class Story:
    """Rows that were written and then deleted, at first past pail, and the queue that has them."""

    def __init__(self, proxy, rest=""):
        self.db = proxy.db
        self.twins = Twins(self.db, [proxy], COLUMNS, rest)
        self.table = self.twins.managed
        self.wire = proxy.wire()
        self.stamp = time.time_ns() // 1000 - 3_600_000_000

    def directly(self, text, timestamp):
        for table in (self.twins.plain, self.table):
            self.twins.direct.query(text.replace("{t}", table), timestamp=timestamp).ok()

    def through_pail(self, text, timestamp):
        self.twins.run(text, timestamp=timestamp)[0].ok()

    def write_and_delete(self, send):
        for number, delete in enumerate(DELETES):
            send(insert(number), self.stamp)
            if delete:
                text = delete.replace("{at} + 1d", str(at(number) + DAY))
                text = text.replace("{at}", str(at(number))).replace("{key}", key(number))
                send(text, self.stamp + 1000)
        send(insert(0, "gone"), self.stamp)
        send("DELETE FROM {t} WHERE k = 'gone'", self.stamp + 1000)

    def replay(self, first_new):
        """Also writes that are as old, but new to the table."""
        self.through_pail(insert(0, "gone"), self.stamp)
        self.through_pail(insert(first_new), self.stamp)
        for number in range(len(DELETES)):
            self.through_pail(insert(number), self.stamp)
            self.through_pail(update(number), self.stamp + first_new)
        self.compare()

    def compare(self):
        select = "SELECT k, id, a, WRITETIME(a), b, tags FROM {t} WHERE k IN ('acme', 'gone')"
        assert len(self.twins.rows(select)) >= 5

    def send(self, text, timestamp):
        return self.wire.query(text.replace("{t}", self.table), timestamp=timestamp)

    def run(self, command, *words):
        return self.db.run(command, self.table, *words, "--yes")

    def steer(self, step):
        return self.db.run("move", self.db.move(self.table)["id"], step)

    def phase(self):
        return self.db.move(self.table)["phase"]


def migrated(proxy, rest=""):
    story = Story(proxy, rest)
    story.write_and_delete(story.directly)
    story.run("adopt")
    story.run("migrate", "--all")
    return story


def in_buckets(proxy, *options):
    """Its origin was reclaimed before the oldest write."""
    story = Story(proxy)
    story.run("adopt", *options)
    story.run("migrate", "--all")
    story.steer("reclaim")
    story.stamp = time.time_ns() // 1000
    story.write_and_delete(story.through_pail)
    return story


def test_the_origin_judges_while_it_is_mirrored_and_once_it_is_closed(proxy):
    story = migrated(proxy)
    story.replay(20)
    story.run("verify")

    story = migrated(proxy)
    assert "kept for its tombstones until" in story.steer("close").stdout
    assert story.phase() == "retained"
    story.replay(20)


@pytest.mark.slow
def test_each_source_of_a_chain_of_moves_judges(proxy):
    story = in_buckets(proxy)

    story.run("width", "--tenant", "acme", "1w", "--from", "2020")
    story.through_pail(f"DELETE FROM {{t}} WHERE {key(6)}", story.stamp + 2000)
    story.run("width", "--tenant", "acme", "1d", "--from", "2020", "--shards", 2)
    story.run("width", "--tenant", "acme", "1w", "--from", "2020")

    phases = [move["phase"] for move in story.db.rows("moves", story.table)]
    assert phases == ["reclaimed", "retained", "retained", "completed"]
    story.replay(20)
    story.run("verify")


def assert_refuses_only_what_it_cannot_judge(story):
    for number in (0, 1, 2, 3, 4, 20):
        answer = story.send(insert(number), story.stamp)
        assert answer.error == INVALID, number
        assert "has deleted its source" in answer.message and "again after 20" in answer.message

    story.through_pail(insert(7), story.stamp)
    story.through_pail(f"DELETE b FROM {{t}} WHERE {key(8)}", story.stamp + 1)
    story.through_pail(insert(21), time.time_ns() // 1000)
    story.compare()


def test_after_a_reclaim_a_write_that_nothing_can_judge_is_refused_for_the_grace(proxy):
    story = migrated(proxy)

    assert "is refused" in story.steer("reclaim").stderr
    assert_refuses_only_what_it_cannot_judge(story)

    story.twins.run("ALTER TABLE {t} WITH gc_grace_seconds = 1")
    eventually(lambda: story.send(insert(20), story.stamp).error is None)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["width", "archive"])
def test_deletes_of_ranges_and_tenants_outlast_a_source_that_is_deleted(proxy, kind, tmp_path):
    story = in_buckets(proxy)

    if kind == "width":
        for tenant in ("acme", "gone"):
            story.run("width", "--tenant", tenant, "1d", "--from", "2020", "--keep", 0)
    else:
        story.run("archive", "--before", "2025", "--into", tmp_path)

    story.through_pail(insert(5), story.stamp)
    story.through_pail(insert(0, "gone"), story.stamp)
    assert_refuses_only_what_it_cannot_judge(story)


def test_a_replay_does_not_bring_back_what_retention_has_dropped(proxy):
    story = in_buckets(proxy)
    now = time.time_ns() // 1000

    story.run("retain", "--keep", "30d")
    story.twins.direct.query(f"DELETE FROM {story.twins.plain} WHERE k = 'acme'", timestamp=now)
    for number in range(len(DELETES)):
        story.through_pail(insert(number), story.stamp)
    story.through_pail(insert(3), time.time_ns() // 1000)

    assert len(story.twins.rows("SELECT id FROM {t} WHERE k = 'acme'")) == 1

    story.run("retain", "--tenant", "kept", "--keep", "forever")
    assert story.send(insert(0, "kept"), story.stamp).error == INVALID


@pytest.mark.slow
def test_a_delete_that_is_stamped_ahead_holds_in_a_later_move(proxy):
    story = in_buckets(proxy)
    ahead = story.stamp + 3_600_000_000

    story.through_pail(f"DELETE FROM {{t}} WHERE {key(6)}", ahead)
    story.through_pail(f"DELETE a FROM {{t}} WHERE {key(7)}", ahead)
    story.run("width", "--tenant", "acme", "1d", "--from", "2020")
    story.steer("close")
    story.through_pail(insert(7), ahead - 1)
    story.steer("reclaim")
    story.through_pail(insert(6), time.time_ns() // 1000)

    story.compare()


@pytest.mark.slow
def test_deletes_reach_a_retained_source_which_goes_after_the_grace(proxy):
    story = migrated(proxy)
    db, table = story.db, story.table

    def in_origin():
        return {id for (id,) in db.session.execute(f"SELECT id FROM {table}")}

    story.steer("close")
    story.through_pail(f"DELETE FROM {{t}} WHERE {key(6)}", time.time_ns() // 1000)
    db.run("work", table)
    assert story.phase() == "retained" and {6, 7} & in_origin() == {7}

    story = migrated(proxy, "WITH gc_grace_seconds = 6")
    table = story.table
    story.steer("close")
    eventually(lambda: story.phase() == "reclaimed", pause=0.5)
    assert in_origin() == set()
    story.compare()
