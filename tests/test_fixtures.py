"""What an earlier pail has stored opens whole. A fixture is never made anew: a new format adds one.

Format 1 has a tenant with narrowed and sharded time, a move that keeps its source, two erasures, a
hold and a rule of retention.
"""

import csv
import gzip
from pathlib import Path

from harness import in_key_order
from samples import event
from servers import ROOT

FIXTURES = ROOT / "tests/fixtures"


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
