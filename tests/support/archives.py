"""Tables to archive, and ways to see what an archive holds."""

import json

import duckdb

from support.harness import EVENTS, in_key_order
from support.samples import event, skewed_events

ROWS = in_key_order(skewed_events(2400))
BIG = [row for row in ROWS if row["tenant"] == "big"]
OLD = [row for row in ROWS if row["at"] < "2024-07"]
FEW = [row for row in ROWS if row["tenant"] in ("big", "small-01")]


def filled(db, rows=ROWS, rest=""):
    table = db.create(EVENTS, "--ref-column", "ref", "--target-rows", 300, rest=rest)
    db.load(table, rows)
    return table


def archiving(db, table, before="2024-07"):
    return "archive", table, "--before", before, "--into", db.folder / "cold"


def objects(db):
    return sorted((db.folder / "cold").rglob("*.jsonl.zst*"))


def read_with_duckdb(db):
    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    found = duckdb.connect(config=settings).sql(
        """SELECT tenant, strftime("at", '%Y-%m-%dT%H:%M:%SZ'), id, ref, note """
        f"FROM read_json('{db.folder}/cold/**/*.jsonl.zst', union_by_name = true)"
    )
    return in_key_order(event(*row) for row in found.fetchall())


def assert_holds(db, table, rows, **settings):
    exported = db.run("export", table, "--format", "jsonl", **settings).stdout.splitlines()
    assert in_key_order(map(json.loads, exported)) == in_key_order(rows)
