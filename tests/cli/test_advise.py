"""pail advise and pail check."""

import hashlib
import json
import re
from contextlib import closing
from datetime import datetime, timedelta, timezone

import pytest
from support.harness import EVENTS, KEY_OPTIONS, Database, to_csv
from support.samples import START, event, iso, skewed_events
from support.servers import PASSWORD, connect


def evenly(tenant, count, start, length, note=None):
    return [
        event(tenant, iso(start + length * number / count), f"{number:06}", note=note)
        for number in range(count)
    ]


def lately(tenant, count, **length):
    length = timedelta(**length)
    return evenly(tenant, count, datetime.now(timezone.utc) - length, length)


def by_tenant(rows):
    return {row["tenant"]: row for row in rows}


def test_7_gb_a_month_is_advised_hours_and_3_mb_stays_monthly(sqlite):
    """Three hours of the first, so that only its pace can tell."""
    heavy = evenly("heavy", 2875, START, timedelta(hours=3), note="x" * 10_000)
    light = evenly("light", 600, START, timedelta(days=61), note="x" * 10_000)
    advice = by_tenant(sqlite.rows("advise", sqlite.file(to_csv(heavy + light)), *KEY_OPTIONS))

    assert advice["heavy"]["monthly_bytes"] == pytest.approx(7e9, rel=0.02)
    assert advice["light"]["monthly_bytes"] == pytest.approx(3e6, rel=0.02)
    assert (advice["heavy"]["width"], advice["light"]["width"]) == ("4h", "1mo")
    assert not (sqlite.folder / "pail.db").exists()


def test_the_alternatives_are_what_each_layout_really_gives(sqlite):
    rows = skewed_events(2000)
    path = sqlite.file(to_csv(rows))
    report = sqlite.run("advise", path, *KEY_OPTIONS, "--target-rows", 200).stdout

    def figures(name):
        found = re.search(rf"  {name} +([\d,]+) rows +[\d.]+ k?B +([\d,]+)(.*)", report)
        return int(found[1].replace(",", "")), int(found[2].replace(",", "")), found[3].strip()

    for name, width, queries in [("all monthly", "1mo", "12"), ("all daily", "1d", "365")]:
        table = sqlite.create(EVENTS, "--width", width)
        sqlite.load(table, rows)
        sizes = [partition["rows"] for partition in sqlite.rows("partitions", table)]
        assert figures(name) == (max(sizes), len(sizes), queries)
    assert figures("as it is")[:2] == (1000, 21)
    assert figures("as advised")[0] <= 200 and figures("a hash in the key")[0] <= 200
    assert re.search(r"big +1,000 rows .* 500% of the target", report)
    assert re.search(r"1mo +20\n +1d +1\n", report)


def test_advice_writes_nothing_and_apply_sets_all_but_pinned_widths(db):
    table = db.create()
    rows = lately("busy", 300, hours=6) + lately("pinned", 300, hours=6) + lately("calm", 5, days=9)
    db.load(table, rows)
    db.run("set", table, "--target-rows", 1000)
    db.run("width", table, "--tenant", "pinned", "1y", "--from", "now")
    before = db.rows("width", table), db.rows("moves", table)

    assert "set by hand" in db.run("advise", table).stdout
    assert (db.rows("width", table), db.rows("moves", table)) == before

    db.run("advise", table, "--apply")
    widths = {row["tenant"]: (row["width"], row["set_by"]) for row in db.rows("width", table)}
    assert widths == {"busy": ("6h", "pail"), "pinned": ("1y", "hand")}
    assert len(db.rows("export", table)) == len(rows)
    assert "of 0 tenants" in db.run("advise", table, "--apply").stderr


def test_advice_leaves_a_sqlite_file_as_it_is(sqlite):
    table = sqlite.create()
    sqlite.load(table, skewed_events(500))
    path = sqlite.folder / "pail.db"
    before = hashlib.sha256(path.read_bytes()).digest()
    sqlite.run("advise", table)
    sqlite.run("check")
    assert hashlib.sha256(path.read_bytes()).digest() == before


def test_check_fails_for_what_is_over_the_target_or_soon_will_be(db):
    table = db.create(EVENTS, "--width", "1y")
    db.load(table, evenly("old", 100, START, timedelta(days=3)))
    assert "largest partition has 0%" in db.run("check", table).stdout

    db.run("set", table, "--target-rows", 99)
    assert "old is over the target in 2024: 100 rows" in db.run("check", table, status=1).stdout

    db.run("set", table, "--target-rows", 1000)
    db.load(table, lately("new", 100, hours=3))
    assert "new will pass the target in" in db.run("check", table, status=1).stdout
    db.run("check", table, "--within", "1h")


def test_a_plain_table_is_sampled_well_and_scanned_exactly(cassandra):
    db = cassandra
    source, plain = db.create(), db.new_name()
    wide = evenly("wide", 30_000, START, timedelta(days=200))
    db.load(source, [*wide, event("wide", "1970-01-02T00:00:00Z", "stray"), *skewed_events(200)])
    db.run("release", source, "--into", plain)

    sampled = by_tenant(db.rows("advise", plain, "--target-rows", 500))
    scanned = by_tenant(db.rows("advise", plain, "--target-rows", 500, "--scan"))
    near_target = by_tenant(db.rows("advise", plain, "--target-rows", 5000))
    assert near_target["wide"]["measured"] == "exactly"
    assert (scanned["wide"]["rows"], scanned["wide"]["measured"]) == (30_001, "exactly")
    assert sampled["wide"]["measured"] == "sampled"
    assert sampled["wide"]["rows"] == pytest.approx(30_000, rel=0.1)
    assert sampled["big"] == scanned["big"]
    assert "pail adopt" in db.run("advise", plain, "--apply", status=1).stderr


def test_advice_starts_from_the_partitions_that_the_database_names(cassandra):
    db = cassandra
    plain = db.new_name()
    keyspace, name = plain.split(".")
    key = "a text, b int, at timestamp, PRIMARY KEY ((a, b), at)"
    db.session.execute(f"CREATE TABLE {plain} ({key})")
    db.insert(plain, [{"a": "x:y", "b": number, "at": iso(START)} for number in range(50)])
    db.session.execute(
        "INSERT INTO system.top_partitions (keyspace_name, table_name, top_type, top) "
        f"VALUES ('{keyspace}', '{name}', 'SIZES', [('x\\:y:17', 131000000000), ('?', 1)])"
    )
    listed = db.rows("advise", plain)
    assert json.loads(listed[0]["tenant"]) == ["x:y", 17] and len(listed) == 50
    assert "reports a largest partition of 131 GB" in db.run("advise", plain).stdout


def test_advice_needs_only_select(secured, tmp_path):
    admin = connect(secured.url.replace("app@", "cassandra@"), "cassandra", secured.context)
    for statement in (
        "CREATE KEYSPACE advised WITH replication = "
        "{'class': 'SimpleStrategy', 'replication_factor': 1}",
        f"CREATE TABLE advised.events ({EVENTS})",
        "INSERT INTO advised.events (tenant, at, id) VALUES ('acme', 0, 'a')",
        f"CREATE ROLE analyst WITH LOGIN = true AND PASSWORD = '{PASSWORD}'",
        "GRANT SELECT ON advised.events TO analyst",
    ):
        admin.execute(statement)
    admin.cluster.shutdown()

    options = ["--db", secured.url.replace("app@", "analyst@"), "--tls-ca", secured.authority]
    with closing(Database(tmp_path, options)) as db:
        done = db.run("advise", "advised.events", environment={"PAIL_PASSWORD": PASSWORD})
    assert "1 row" in done.stdout and "acme" in done.stdout


def test_a_file_without_its_columns_says_what_to_give(sqlite):
    path = sqlite.file(to_csv(skewed_events(5)))
    assert "--tenant-column and --time-column" in sqlite.run("advise", path, status=2).stderr


def test_an_old_burst_is_no_pace_and_dates_are_never_cut_finer_than_a_day(sqlite):
    table = sqlite.create(EVENTS, "--target-rows", 1000)
    sqlite.load(table, evenly("burst", 2000, START, timedelta()))
    (advice,) = sqlite.rows("advise", table)
    assert (advice["width"], advice["shards"]) == ("1mo", 4)

    table = sqlite.create(EVENTS.replace("timestamp", "date"), "--target-rows", 1000)
    sqlite.load(table, [event("a", f"2024-01-0{1 + n % 3}", str(n)) for n in range(9000)])
    (advice,) = sqlite.rows("advise", table)
    assert (advice["width"], advice["shards"]) == ("1d", 4)


def test_advice_on_a_file_passes_over_bad_rows(sqlite):
    path = sqlite.file(to_csv(skewed_events(200)) + "Total,,,,\n")
    result = sqlite.run("advise", path, *KEY_OPTIONS)
    assert "leaves out 1 bad row" in result.stderr and "200 rows" in result.stdout
