"""What export writes, and where."""

import csv
import gzip
import hashlib
import io
import json
import signal

import pytest
from support.harness import EVENTS
from support.samples import event

AT = "2024-01-01T00:00:00Z"
TEXTS = ["", None, " padded ", 'a "quote"', "a,b", "a\r\nb\rc", "\x1b[31m", "null", "tenant", "😀"]
ROWS = [event("a;\t|", AT, f"{number}", note=text) for number, text in enumerate(TEXTS)]


@pytest.fixture
def table(db):
    name = db.create()
    db.load(name, ROWS)
    return name


@pytest.mark.slow_on_cassandra
@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.csv.gz"])
def test_a_file_has_a_manifest_and_imports_to_the_same_table(db, table, name):
    path = db.folder / name
    copy = db.create(EVENTS)

    db.run("export", table, "--tenant", "a;\t|", "--from", "2024", "--output", path)
    db.run("import", copy, path)

    assert db.rows("export", copy) == ROWS
    manifest = json.loads((db.folder / f"{name}.manifest.json").read_text())
    assert manifest.pop("exported_at") > "2025"
    assert manifest == {
        "manifest": 1,
        "table": table,
        "tenant": ["a;\t|"],
        "from": AT,
        "to": None,
        "limit": None,
        "format": name.split(".")[1],
        "rows": len(ROWS),
        "bytes": path.stat().st_size,
        "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
    }
    if name.endswith(".gz"):
        assert gzip.decompress(path.read_bytes()).decode() == db.run("export", table).stdout


def test_a_file_appears_only_when_whole(db, table):
    folder = db.folder / "out"
    folder.mkdir()
    path = folder / "events.csv"
    path.write_text("earlier")

    db.run("export", table, "--output", path, fault="output.before_rename:fail", status=1)
    assert list(folder.iterdir()) == [path]
    db.kill_at("output.before_rename", "export", table, "--output", path)
    assert path.read_text() == "earlier"
    assert not (folder / "events.csv.manifest.json").exists()


def test_a_failed_write_is_a_failure(sqlite):
    table = sqlite.create()

    with open("/dev/full", "wb") as full:
        assert "No space" in sqlite.run("export", table, stdout=full, status=1).stderr
    database = sqlite.folder / "pail.db"
    assert "the database" in sqlite.run("export", table, "--output", database, status=2).stderr


def test_a_reader_that_leaves_ends_it_quietly(sqlite):
    table = sqlite.create()
    sqlite.load(table, [event("a", AT, f"{number}", note="n" * 9999) for number in range(500)])
    export = sqlite.start("export", table)

    export.popen.stdout.close()

    assert export.popen.wait() == -signal.SIGPIPE
    assert export.popen.stderr.read() == b""
    assert sqlite.rows("nodes") == []


def test_spreadsheet_safe(sqlite):
    table = sqlite.create('t text, at timestamp, "=v" text, n int, PRIMARY KEY (t, at, "=v")')
    texts = sorted(["=1+1", "+1", "-1", "@x", "\t=1", " =1", "x;=1", "plain"])
    sqlite.load(table, [{"t": "a", "at": AT, "=v": text, "n": -5} for text in texts])

    output = sqlite.run("export", table, "--spreadsheet-safe").stdout

    header, *rows = csv.reader(io.StringIO(output))
    assert header[2] == "'=v"
    assert [row[2] for row in rows] == [t if t[0] in "xp" else f"'{t}" for t in texts]
    assert {row[3] for row in rows} == {"-5"}
    assert '"x;=1"' in output


def test_a_table_is_aligned_and_safe_for_a_terminal(sqlite):
    table = sqlite.create("t text, at date, v text, n int, PRIMARY KEY (t, at)")
    rows = [("2024-01-01", "日本", 5), ("2024-01-02", "\x1b[2J\n", 100), ("2024-01-03", None, None)]
    sqlite.load(table, [{"t": "a", "at": at, "v": v, "n": n} for at, v, n in rows])

    assert sqlite.run("latest", table, "--tenant", "a").stdout.split("\n") == [
        "t  at          v            n",
        "a  2024-01-03",
        r"a  2024-01-02  \x1b[2J\n  100",
        "a  2024-01-01  日本         5",
        "",
    ]
