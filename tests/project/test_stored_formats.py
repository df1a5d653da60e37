"""What an earlier pail has stored opens whole. A fixture is never made anew: a new format adds one.

Format 1 has a tenant with narrowed and sharded time, a move that keeps its source, two erasures, a
hold and a rule of retention. Archive 1 has cells of several write times, and rows that were
changed, added and erased once their time was archived.
"""

import csv
import gzip
import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from support.harness import in_key_order
from support.samples import event
from support.servers import ROOT

FIXTURES = ROOT / "tests/fixtures"
MADE_IN = "/tmp/pail-fixture"  # the folder that the fixture's records name


def test_a_sqlite_file_of_format_1(sqlite):
    Path(sqlite.options[1]).write_bytes(gzip.decompress((FIXTURES / "format-1.db.gz").read_bytes()))
    lines = (FIXTURES / "format-1.csv").read_text().splitlines()
    rows = [{**row, "note": row["note"] or None} for row in csv.DictReader(lines)]
    found = [row for row in rows if (row["tenant"], row["ref"]) == ("big", "ref-8")]

    assert in_key_order(sqlite.rows("export", "events")) == rows
    assert found and sqlite.rows("find", "events", "--tenant", "big", "ref-8") == found
    assert "hold" in sqlite.run("erase", "events", "--tenant", "small-01", "--yes", status=1).stderr
    sqlite.run("verify", "events")

    late = event("big", "2024-01-06T00:00:00Z", "late")
    sqlite.load("events", [late])
    sqlite.run("move", 1, "rollback", "--yes")
    assert in_key_order(sqlite.rows("export", "events")) == in_key_order([*rows, late])


def test_an_archive_of_format_1(sqlite, tmp_path):
    folder = tmp_path / "unpacked"
    with tarfile.open(FIXTURES / "archive-1.tar.gz") as packed:
        packed.extractall(folder)
    with closing(sqlite3.connect(folder / "pail.db")) as database, database:
        relocate = "UPDATE pail_control SET value = CAST(replace(value, ?, ?) AS BLOB)"
        database.execute(f"{relocate} WHERE scope GLOB 'archives/*'", (MADE_IN, str(folder)))
    (folder / "pail.db").rename(sqlite.options[1])
    lines = (folder / "expected.jsonl").read_text().splitlines()
    rows = in_key_order(json.loads(line) for line in lines)

    assert in_key_order(sqlite.rows("export", "events")) == rows
    sqlite.run("verify", "events")
    sqlite.run("restore", "events", "--yes")
    assert not list(folder.rglob("*.zst"))
    assert in_key_order(sqlite.rows("export", "events")) == rows
