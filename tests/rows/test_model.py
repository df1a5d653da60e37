"""
Random writes, deletes, moves and paged reads, through two nodes. Every page must agree
with a sorted list, and on Cassandra also with a plain table that the Python driver reads.
"""

import os
import random
import signal
import time
from datetime import datetime, timedelta

import pytest
from cassandra.query import UNSET_VALUE, BoundStatement
from support.model import DAY, KEY_KINDS, TIME_KINDS, SortedList, signed

FIRST_SEED = int(os.environ.get("PAIL_TEST_SEED", "1"))
STEPS = 160
WIDTHS = ["1y", "1mo", "1w", "1d", "12h", "4h", "90m", "1h", "1m"]
REFERENCES = [b"r1", b"r2", b"r3", None, False]
NOTES = [b"x", b"y", b"", None, False]

# Around the ends of an ISO year, a leap day, and 1970; and far apart, for late and future events.
ANCHORS = [1798761600000, 1709164800000, 0, -1000 * DAY, 2100000000000]
STEPS_IN_TIME = [0, 1, -1, 60_000, 3600_000, DAY, -DAY, 40 * DAY]
RETENTION_CUTOFF = 10_000 * DAY
KILLS = ["archive.before_manifest", "archive.before_record", "archive.before_removal"]
KILLS += ["steer.before_step", "copy.before_rows", "verify.between_sides", "retire.before_entry"]


def spelled(millis):
    return (datetime(1970, 1, 1) + timedelta(milliseconds=millis)).isoformat()


class PlainTable:
    """Takes and gives the same bytes as pail, so that no conversion can hide a difference."""

    def __init__(self, db, scenario):
        self.session, self.scenario = db.session, scenario
        self.name = db.new_name()
        self.prepared = {}
        self.session.execute(f"CREATE TABLE {self.name} ({scenario.columns}) {scenario.order}")

    def execute(self, statement, values):
        if statement not in self.prepared:
            self.prepared[statement] = self.session.prepare(statement)
        bound = BoundStatement(self.prepared[statement])
        bound.values = [UNSET_VALUE if value is False else value for value in values]
        return self.session.execute(bound)

    def equalities(self, names):
        return " AND ".join(f"{name} = ?" for name in names)

    def write(self, tenant, cells, timestamp):
        names = [*self.scenario.tenant_names, *self.scenario.types]
        marks = ", ".join("?" * len(names))
        statement = f"INSERT INTO {self.name} ({', '.join(names)}) VALUES ({marks})"
        self.execute(f"{statement} USING TIMESTAMP ?", [*tenant, *cells, signed(timestamp, 8)])

    def delete(self, tenant, start, end, timestamp):
        """The bounds differ in their last column only."""
        names, prefix = list(self.scenario.types), (start or end or [[]])[0][:-1]
        where = self.equalities([*self.scenario.tenant_names, *names[: len(prefix)]])
        values = [signed(timestamp, 8), *tenant, *prefix]
        descending = self.scenario.descending[len(prefix)]
        for bound, is_start in ((start, True), (end, False)):
            if bound:
                operator = ">" if is_start != descending else "<"
                where += f" AND {names[len(prefix)]} {operator}{'=' * (bound[1] != is_start)} ?"
                values.append(bound[0][-1])
        self.execute(f"DELETE FROM {self.name} USING TIMESTAMP ? WHERE {where}", values)

    def rows(self, tenant):
        selectors = ", ".join(
            name if type == "blob" else f"{type}AsBlob({name})"
            for name, type in self.scenario.types.items()
        )
        where = self.equalities(self.scenario.tenant_names)
        return list(self.execute(f"SELECT {selectors} FROM {self.name} WHERE {where}", tenant))


class Scenario:
    def __init__(self, db, time_kind, seed):
        self.db, self.time = db, TIME_KINDS[time_kind]
        self.chance = chance = random.Random(f"{time_kind}{seed}")
        self.key_types = chance.sample(sorted(KEY_KINDS), chance.choice([0, 1, 2, 2, 3]))
        self.descending = [chance.random() < 0.5 for _ in range(1 + len(self.key_types))]
        self.tenant_names = ["org", "region"][: chance.choice([1, 2])]
        self.tenants = [(name, b"eu")[: len(self.tenant_names)] for name in (b"a", b"ab")]

        keys = {"at": self.time.cql, **{f"k{i}": type for i, type in enumerate(self.key_types)}}
        self.types = {**keys, "ref": "text", "note": "text"}
        declared = {**dict.fromkeys(self.tenant_names, "text"), **self.types}
        self.columns = ", ".join(f"{name} {type}" for name, type in declared.items())
        self.columns += f", PRIMARY KEY (({', '.join(self.tenant_names)}), {', '.join(keys)})"
        directions = zip(keys, self.descending, strict=True)
        order = ", ".join(f"{name} {'DESC' if down else 'ASC'}" for name, down in directions)
        self.order = f"WITH CLUSTERING ORDER BY ({order})"

        options = [*self.time.options, "--width", chance.choice(WIDTHS), "--ref-column", "ref"]
        self.table = db.create(self.columns, *options, rest=self.order)
        self.nodes = [db.driver(self.table) for _ in range(2)]
        orders = [self.time.order, *(KEY_KINDS[type][1] for type in self.key_types)]
        self.model = SortedList(orders, self.descending)
        self.oracles = [self.model, *([PlainTable(db, self)] if db.session else [])]
        self.clock = 1000
        self.earliest_write = 0
        self.rows_compared = 0

    def call(self, **request):
        return self.chance.choice(self.nodes).call(**request)

    def timestamp(self):
        """Mostly rising, with ties and stragglers."""
        self.clock += self.chance.choice([0, 1, 5])
        return max(self.clock - self.chance.choice([0, 0, 0, 3, 200]), self.earliest_write)

    def millis(self):
        step = self.chance.choice(STEPS_IN_TIME)
        return self.chance.choice(ANCHORS) + step * self.chance.randrange(4)

    def new_key(self):
        at = self.time.at(self.millis(), self.chance)
        if self.chance.random() < 0.04:
            at = self.chance.choice(self.time.extremes)
        return [at, *(self.chance.choice(KEY_KINDS[type][0]) for type in self.key_types)]

    def key(self, tenant):
        known = list(self.model.writes.get(tenant, {}))
        key = self.new_key()
        if known and self.chance.random() < 0.5:
            shared = self.chance.randint(1, len(key))
            key[:shared] = self.chance.choice(known)[:shared]
        return key

    def bound(self, tenant):
        key = self.key(tenant)
        return [key[: self.chance.randint(1, len(key))], self.chance.random() < 0.5]

    def write(self, tenant):
        writes = []
        for _ in range(self.chance.randint(1, 25)):
            cells = [*self.key(tenant), self.chance.choice(REFERENCES), self.chance.choice(NOTES)]
            writes.append({"tenant": tenant, "cells": cells, "timestamp": self.timestamp()})
            for oracle in self.oracles:
                oracle.write(**writes[-1])
            if self.chance.random() < 0.1:
                tenant = self.chance.choice(self.tenants)
        self.call(write=writes)

    def delete(self, tenant):
        start = self.bound(tenant)
        prefix = start[0]
        end = [[*prefix[:-1], self.key(tenant)[len(prefix) - 1]], self.chance.random() < 0.5]
        start, end = self.chance.choice(
            [(start, end), (end, start), ([prefix, False], [prefix, True])] * 3
            + [([prefix[:1], start[1]], None), (None, [prefix[:1], end[1]]), (None, None)]
        )
        timestamp = self.timestamp()
        self.call(tenant=tenant, start=start, end=end, erase_at=timestamp)
        for oracle in self.oracles:
            oracle.delete(tenant, start, end, timestamp)

    def erase_reference(self, tenant):
        """Later writes are newer: a row's tombstone is not carried into a new generation."""
        reference = self.chance.choice(REFERENCES[:3])
        self.clock += 1
        self.call(tenant=tenant, reference=reference, erase_at=self.clock)
        for row in self.model.rows(tenant):
            for oracle in self.oracles if row[-2] == reference else []:
                oracle.delete(tenant, [row[:-2], False], [row[:-2], True], self.clock)
        self.earliest_write = self.clock = self.clock + 1

    def change_width(self, tenant):
        """Later writes are newer: a move does not copy tombstones."""
        start = self.millis() + self.chance.choice([0, 1, 30_000])
        end = start + self.chance.choice([1, 90_000, 5 * 3600_000, 3 * DAY, 400 * DAY])

        words = ["width", self.table, self.chance.choice(WIDTHS)]
        words += ["--shards", self.chance.choice([1, 1, 2, 3, 7])]
        words += [f"--tenant={cell.decode()}" for cell in tenant]
        for option, millis in (("--from", start), ("--to", end)):
            words += [option, spelled(millis)]
        self.db.run("restore", self.table, *words[5:])
        self.db.run(*words, "--keep", self.chance.choice(["0", "1h"]))
        self.earliest_write = self.clock = self.clock + 1

    def range_words(self, tenant):
        start = self.millis() - self.chance.choice([0, 3 * DAY, 5000 * DAY])
        end = start + self.chance.choice([DAY, 45 * DAY, 9000 * DAY])
        words = [f"--tenant={cell.decode()}" for cell in tenant]
        return [
            *(words if self.chance.random() < 0.6 else []),
            "--from",
            spelled(start),
            "--to",
            spelled(end),
        ]

    def run_perhaps_killed(self, tenant, *words):
        """Whatever was under way, the rows are right in between. A move copies no tombstones."""
        fault = f"{self.chance.choice(KILLS)}:die:{self.chance.randint(1, 3)}"
        if self.chance.random() < 0.5:
            first_try = self.db.start(*words, "--lease", "1s", fault=fault)
            _, complaint = first_try.popen.communicate()
            assert first_try.popen.returncode in (0, -signal.SIGKILL), complaint
            self.earliest_write = self.clock = self.clock + 1
            if words[0] != "retain":
                self.write(tenant)
                self.read(tenant)
        self.db.run(*words)
        self.earliest_write = self.clock = self.clock + 1

    def archive(self, tenant):
        words = ["--into", self.db.folder / "cold", *["--rewrite"] * self.chance.randrange(2)]
        self.run_perhaps_killed(tenant, "archive", self.table, *self.range_words(tenant), *words)

    def restore(self, tenant):
        self.run_perhaps_killed(tenant, "restore", self.table, *self.range_words(tenant))

    def retain(self, tenant):
        """No row is within a bucket's width of the cutoff, so all before it go."""
        keep = f"{(time.time() * 1000 - RETENTION_CUTOFF) // DAY:.0f}d"
        self.run_perhaps_killed(tenant, "retain", self.table, "--keep", keep, "--yes")
        bound = [[self.time.at(RETENTION_CUTOFF, self.chance)], False]
        start, end = (bound, None) if self.descending[0] else (None, bound)
        for each in self.tenants:
            for oracle in self.oracles:
                oracle.delete(each, start, end, self.clock)
        # Entries are swept as of now, so later writes are newer than that.
        self.earliest_write = self.clock = time.time_ns() // 1000

    def end_a_move(self, _):
        kept = [move for move in self.db.rows("moves", self.table) if move["phase"] == "completed"]
        if kept:
            verb = self.chance.choice(["rollback", "reclaim"])
            self.db.run("move", self.chance.choice(kept)["id"], verb)

    def read(self, tenant, whole=False):
        chance = self.chance
        read = {"tenant": tenant, "reverse": chance.random() < 0.5}
        for side in ("start", "end"):
            read[side] = None if whole or chance.random() < 0.4 else self.bound(tenant)
        if not whole and chance.random() < 0.25:
            read["reference"] = chance.choice(REFERENCES[:3])
        limit = None if whole else chance.choice([None, None, 1, 7, 50])

        rows, answer = [], {"cursor": None}
        while "cursor" in answer:
            size = chance.choice([1, 2, 5, 30, 1000])
            answer = self.call(**read, page_size=size, limit=limit, cursor=answer["cursor"])
            assert len(answer["rows"]) <= size
            rows += answer["rows"]

        for oracle in self.oracles:
            expected = [
                row
                for row in oracle.rows(tenant)
                if self.model.within(row, read["start"], read["end"])
                and read.get("reference", row[-2]) == row[-2]
            ]
            assert rows == (expected[::-1] if read["reverse"] else expected)[:limit], (oracle, read)
        self.rows_compared += len(rows)

    def run(self):
        for _ in range(6):
            self.change_width(self.chance.choice(self.tenants))
        actions = [self.write, self.read, self.delete, self.erase_reference]
        actions += [self.change_width, self.end_a_move, self.archive, self.restore, self.retain]
        for action in self.chance.choices(actions, [35, 50, 7, 2, 5, 2, 3, 1, 1], k=STEPS):
            action(self.chance.choice(self.tenants))
        for tenant in self.tenants:
            self.read(tenant, whole=True)

        counted = sum(partition["rows"] for partition in self.db.rows("partitions", self.table))
        assert counted == sum(len(self.model.rows(tenant)) for tenant in self.tenants)
        assert self.rows_compared > 300
        self.db.run("verify", self.table)


@pytest.mark.slow_on_cassandra
def test_pail_answers_as_a_plain_table(db):
    Scenario(db, "timestamp", FIRST_SEED).run()


@pytest.mark.slow
@pytest.mark.parametrize("time_kind", ["timeuuid", "snowflake"])
def test_pail_answers_as_a_plain_table_whose_time_is_an_id(sqlite, time_kind):
    Scenario(sqlite, time_kind, FIRST_SEED).run()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [FIRST_SEED + 1])
@pytest.mark.parametrize("time_kind", TIME_KINDS)
def test_pail_answers_as_a_plain_table_with_every_kind_of_time(db, time_kind, seed):
    Scenario(db, time_kind, seed).run()
