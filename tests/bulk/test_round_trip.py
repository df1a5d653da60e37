"""Import a skewed file, and get back exactly what it says."""

import csv
import gzip
import io
import re
from collections import Counter

import pytest
from support.harness import KEY_OPTIONS, in_key_order, to_csv
from support.samples import event, skewed_events

ROWS = skewed_events(6000)
TARGET = 200


def of_tenant(tenant, start="0", end="9"):
    return in_key_order(r for r in ROWS if r["tenant"] == tenant and start <= r["at"] < end)


@pytest.fixture
def imported(db):
    table = db.new_name()
    path = db.file(gzip.compress(to_csv(ROWS).encode()), ".csv.gz")
    words = ["import", table, path, *KEY_OPTIONS, "--ref-column", "ref", "--target-rows", TARGET]
    return table, db.run(*words).stdout, words


def test_import_bounds_partitions_and_reports_them(db, imported):
    table, report, words = imported
    partitions = db.rows("partitions", table)
    largest = max(partition["rows"] for partition in partitions)

    assert largest <= TARGET
    assert "6,000 rows of 21 tenants" in report
    assert re.search(r"before +3,000 rows", report)
    assert re.search(rf"after +{largest} rows .* of {len(partitions)} partitions", report)
    assert re.search(r"1mo +20\n +12h +1\n", report)
    assert [(row["tenant"], row["width"]) for row in db.rows("width", table)] == [("big", "12h")]

    monthly = Counter((r["tenant"], r["at"][:7]) for r in ROWS if r["tenant"] != "big")
    assert {(p["tenant"], p["bucket"]): p["rows"] for p in partitions if p["part"] == 0} == monthly
    stored = sum(8 + len(r["id"] + r["ref"] + (r["note"] or "")) for r in ROWS)
    assert sum(partition["bytes"] for partition in partitions) == stored

    assert db.run(*words).stdout == report
    assert db.rows("partitions", table) == partitions
    assert db.stored_count(table, "data") == db.stored_count(table, "refs") == len(ROWS)


def test_reads_give_what_the_file_says(db, imported):
    table = imported[0]
    big = ("--tenant", "big")

    everything = db.rows("export", table)
    assert in_key_order(everything) == in_key_order(ROWS)
    assert [row for row in everything if row["tenant"] == "big"] == of_tenant("big")
    assert db.run("export", table, *big).stdout == to_csv(of_tenant("big"))
    assert len(db.rows("export", table, "--limit", 3100)) == 3100

    start, end = of_tenant("big")[700]["at"], of_tenant("big")[1900]["at"]
    in_range = db.rows("export", table, *big, "--from", start, "--to", end)
    assert in_range == of_tenant("big", start, end)
    march = db.rows("export", table, "--from", "2024-03", "--to", "2024-04")
    assert in_key_order(march) == in_key_order(r for r in ROWS if r["at"][:7] == "2024-03")

    assert db.rows("latest", table, *big) == of_tenant("big")[::-1][:50]
    assert db.rows("latest", table, *big, "-n", 777, "--order", "oldest") == of_tenant("big")[:777]
    assert db.rows("latest", table, "--tenant", "small-03", "-n999") == of_tenant("small-03")[::-1]
    assert db.rows("latest", table, "--tenant", "nobody") == []

    found = db.rows("find", table, *big, "ref-5")
    assert found == [row for row in of_tenant("big") if row["ref"] == "ref-5"] != []
    assert db.rows("find", table, *big, "no-such") == []


def test_pages_follow_a_cursor_to_the_limit(db, imported):
    words = ["latest", imported[0], "--tenant", "big", "-n", 950, "--page-size", 400]
    rows, cursor, sizes = [], [], []
    while True:
        result = db.run(*words, "--format", "csv", *cursor)
        page = [row["id"] for row in csv.DictReader(io.StringIO(result.stdout))]
        rows += page
        sizes.append(len(page))
        if not (cursor := result.stderr.split()[-2:]):
            break
        typed = cursor[1]

    assert sizes == [400, 400, 150]
    assert rows == [row["id"] for row in of_tenant("big")[::-1][:950]]
    assert "not a cursor" in db.run(*words, "--cursor", typed[:-2], status=2).stderr


def test_erase_reaches_rows_and_references(db, imported):
    table = imported[0]
    kept = in_key_order(ROWS)

    def erase(doomed, *options):
        count = sum(map(doomed, kept))
        assert count > 0
        assert f"would erase {count:,} row" in db.run("erase", table, *options, "--dry-run").stdout
        assert "--yes" in db.run("erase", table, *options, status=1).stderr
        assert db.stored_count(table, "data") == len(kept)

        assert f"erased {count:,} row" in db.run("erase", table, *options, "--yes").stdout
        kept[:] = [row for row in kept if not doomed(row)]
        assert in_key_order(db.rows("export", table)) == kept
        assert db.stored_count(table, "data") == db.stored_count(table, "refs") == len(kept)

    erase(lambda r: r["tenant"] == "big" and r["ref"] == "ref-7", "--tenant=big", "--ref=ref-7")
    erase(
        lambda r: r["tenant"] == "big" and "2024-01-03T05" <= r["at"] < "2024-01-06",
        *("--tenant", "big", "--from", "2024-01-03T05:00Z", "--to", "2024-01-06"),
    )
    erase(lambda r: r["tenant"] == "small-04", "--tenant", "small-04")
    assert db.rows("partitions", table, "--tenant", "small-04") == []

    again = event("small-04", "2024-05-05T00:00:00Z", "new", "ref-1")
    db.load(table, [again])
    assert db.rows("find", table, "--tenant", "small-04", "ref-1") == [again]


def test_a_burst_at_one_instant_is_sharded(db):
    table = db.new_name()
    burst = [event("a", "2024-06-01T12:00:00Z", f"{number:05}") for number in range(3000)]
    rows = [event("a", "2024-01-01T00:00:00Z", "early"), *burst]

    report = db.load(table, rows, *KEY_OPTIONS, "--target-rows", 500).stdout

    assert re.search(r"1mo +1 +in 8 shards", report)
    assert max(partition["rows"] for partition in db.rows("partitions", table)) <= 500
    assert db.rows("export", table) == rows
    assert db.rows("latest", table, "--tenant", "a", "-n", 2500) == rows[::-1][:2500]


def test_bytes_narrow_a_tenant_too(db):
    table = db.new_name()
    rows = [event("a", f"2024-01-{day:02}T00:00:00Z", "x", note="n" * 900) for day in range(1, 29)]

    db.load(table, rows, *KEY_OPTIONS, "--target-bytes", "7kB")

    assert [p["bucket"] for p in db.rows("partitions", table)] == [f"2024-W0{n}" for n in "1234"]


def test_a_later_import_narrows_only_free_time(db):
    table = db.new_name()
    quiet = [event("a", f"2024-{month}-15T00:00:00Z", "x") for month in ("01", "03")]
    busy = [
        event("a", f"2024-{month}-{day:02}T00:00:00Z", f"{number}")
        for month in ("02", "03", "04")
        for day in range(1, 11)
        for number in range(8)
    ]
    db.load(table, quiet, *KEY_OPTIONS, "--target-rows", 10)
    db.run("width", table, "--tenant", "a", "1y", "--from", "2024-04")

    assert "2 partitions: over the target" in db.load(table, busy).stderr

    layout = [(row["from"], row["width"]) for row in db.rows("width", table, "--tenant", "a")]
    assert layout == [
        (None, "1mo"),
        ("2024-02-01T00:00:00Z", "1d"),
        ("2024-03-01T00:00:00Z", "1mo"),
        ("2024-04-01T00:00:00Z", "1y"),
    ]
    assert db.rows("export", table) == in_key_order(quiet + busy)


def test_references_get_more_slots_and_old_entries_are_still_found(db):
    table = db.new_name()
    old = event("a", "2023-01-01T00:00:00Z", "old", "r7")
    many = [event("a", f"2024-01-01T00:00:{n % 60:02}Z", f"{n:05}", f"r{n}") for n in range(9000)]
    db.load(table, [old], *KEY_OPTIONS, "--ref-column", "ref", "--target-rows", 9)
    db.load(table, [old, *many])

    assert db.stored_count(table, "refs") == len(many) + 2  # `old` is under both counts
    assert db.rows("find", table, "--tenant", "a", "r7") == [old, many[7]]
    db.run("erase", table, "--tenant", "a", "--ref", "r7", "--yes")
    assert db.stored_count(table, "refs") == len(many) - 1


@pytest.mark.slow_on_cassandra
def test_a_changed_reference_is_not_found_and_its_entry_is_erased(db):
    table = db.new_name()
    before = event("a", "2024-01-01T00:00:00Z", "1", "old")
    after = {**before, "ref": "new"}
    db.load(table, [before], *KEY_OPTIONS, "--ref-column", "ref")
    db.load(table, [after])

    assert db.rows("find", table, "--tenant", "a", "old") == []
    assert db.rows("find", table, "--tenant", "a", "new") == [after]
    assert db.stored_count(table, "refs") == 2
    db.run("erase", table, "--tenant", "a", "--to", "2025", "--yes")
    assert db.stored_count(table, "refs") == 0


def test_demo(sqlite):
    report = sqlite.run("demo", "--rows", 30000).stdout

    before, after, target = (
        int(figure.replace(",", "")) for figure in re.findall(r"([\d,]+) rows ", report)[1:4]
    )
    assert before > 14000 and after <= target == 200
    assert sqlite.run("demo", "--rows", 30000).stdout == report
    for suggestion in re.findall(r"pail (.*) --db", report)[:-1]:
        assert sqlite.run(*suggestion.split()).stdout.count("\n") > 1
