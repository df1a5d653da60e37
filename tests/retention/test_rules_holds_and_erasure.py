"""Retention, legal holds, and erasure that can be shown."""

import json
import os
import pty
import time
from datetime import UTC, datetime, timedelta

import pytest
from support.archives import BIG, FEW, archiving, assert_holds, filled, objects, read_with_duckdb
from support.harness import in_key_order
from support.proxies import Proxy
from support.samples import event, iso, write_of
from support.servers import eventually
from support.web import Server
from support.wire import INVALID, UNLOGGED

NOW = datetime.now(UTC)
AGES = [900, 700, 500, 300, 1]


def aged(tenant, ages=AGES):
    return [event(tenant, iso(NOW - timedelta(days=age)), "1", f"r{age}", "n") for age in ages]


def tombstones(sqlite, table):
    """The bounds of each delete in the data."""
    return set(
        sqlite.sql(f"SELECT start, stop FROM {sqlite.backing_tables(table)['data']}_deletes")
    )


@pytest.mark.slow_on_cassandra
def test_retention_drops_whole_buckets_by_each_tenants_rule(db):
    tenants = ["usual", "narrow", "brief", "lasting", "held"]
    table = filled(db, [row for tenant in tenants for row in aged(tenant)])
    db.run("width", table, "--tenant", "narrow", "1d", "--from", "2000", "--keep", 0)
    db.run(*archiving(db, table, iso(NOW - timedelta(days=800))[:7]))
    db.run("hold", table, "--tenant", "held")
    db.run("retain", table, "--tenant", "lasting", "--keep", "forever")
    db.run("retain", table, "--tenant", "brief", "--keep", "100d", "--yes")

    doomed = db.rows("retain", table, "--keep", "400d", "--dry-run")
    assert sorted(row["tenant"] for row in doomed) == ["narrow"] * 3 + ["usual"] * 3
    assert "--yes" in db.run("retain", table, "--keep", "400d", status=1).stderr
    assert "dropped 0 expired" in db.run("retain", table).stdout

    assert "dropped 6 expired buckets" in db.run("retain", table, "--keep", "400d", "--yes").stdout
    kept = aged("usual", [300, 1]) + aged("narrow", [300, 1]) + aged("brief", [1])
    kept += aged("lasting") + aged("held")
    assert_holds(db, table, kept)
    assert (db.stored_count(table, "data") + len(objects(db)), db.stored_count(table, "refs")) == (
        len(kept),
    ) * 2
    assert not any(row["tenant"] == "usual" for row in db.rows("width", table))
    assert db.session or len(tombstones(db, table)) == 1

    db.load(table, aged("usual", [600]))
    assert_holds(db, table, kept + aged("usual", [600]))
    db.run("hold", table, "--tenant", "held", "--lift")
    db.run("retain", table)
    assert_holds(db, table, [row for row in kept if row not in aged("held", [900, 700, 500])])
    db.run("verify", table)


@pytest.mark.slow_on_cassandra
def test_buckets_that_an_erase_or_ttls_have_emptied_go_too(db):
    table = filled(db, aged("a") + aged("b"))
    db.run("erase", table, "--tenant", "a", "--ref", "r500", "--yes")
    db.driver(table).call(write=[write_of(row, ttl=1) for row in aged("fading", [1500, 1200])])
    eventually(lambda: db.rows("export", table, "--tenant", "fading") == [])

    assert [row["because"] for row in db.rows("retain", table, "--dry-run")] == ["empty"] * 3
    db.run("retain", table)
    assert db.rows("retain", table, "--dry-run") == []
    assert {row["tenant"] for row in db.rows("width", table)} == {"a"}
    assert_holds(db, table, aged("a", [900, 700, 300, 1]) + aged("b"))


def test_an_erased_bucket_keeps_its_tombstone_for_a_write_that_is_replayed(db):
    (row,) = aged("a", [300])
    table, written = db.create(), write_of(row, timestamp=time.time_ns() // 1000)
    db.driver(table).call(write=[written])
    db.run("erase", table, "--tenant", "a", "--yes")

    db.run("retain", table, "--keep", "3650d", "--yes")
    db.driver(table).call(write=[written])

    assert db.rows("export", table) == []


def test_an_erased_bucket_goes_once_its_tombstone_may(sqlite):
    table = filled(sqlite, aged("a", [300]), rest="WITH gc_grace_seconds = 0")
    sqlite.run("erase", table, "--tenant", "a", "--yes")

    assert [row["because"] for row in sqlite.rows("retain", table, "--dry-run")] == ["empty"]


def test_a_row_that_comes_while_its_empty_bucket_is_dropped_stays(sqlite):
    table = filled(sqlite, aged("a"))
    sqlite.run("erase", table, "--tenant", "a", "--ref", "r500", "--yes")
    node = sqlite.driver(table)
    pruner = sqlite.freeze_at("start.before_record", "retain", table)
    node.call(write=[write_of(*aged("a", [500]))])
    pruner.thaw()
    pruner.finish()
    assert_holds(sqlite, table, aged("a"))


def test_servers_run_retention(sqlite):
    table = filled(sqlite, aged("a", [1]))
    sqlite.run("retain", table, "--keep", "400d")
    assert "days or hours" in sqlite.run("retain", table, "--keep", "6m", status=2).stderr
    with Server(sqlite, "--retain-every", "500ms") as server:
        sqlite.load(table, aged("a"))
        eventually(lambda: any(line.get("swept_entries") == 3 for line in server.log_lines()))
    assert_holds(sqlite, table, aged("a", [300, 1]))


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "point",
    ["steer.before_step", "expiry.before_exemption", "retire.before_entry", "retain.before_sweep"],
)
def test_a_killed_run_of_retention_is_finished_by_the_next(sqlite, point):
    table = filled(sqlite, aged("a") + aged("held"))
    sqlite.run("hold", table, "--tenant", "held")
    sqlite.kill_at(point, "retain", table, "--keep", "400d", "--yes")
    sqlite.run("retain", table)
    assert_holds(sqlite, table, aged("a", [300, 1]) + aged("held"))
    assert sqlite.stored_count(table, "data") == sqlite.stored_count(table, "refs") == 7


@pytest.mark.slow_after_first
@pytest.mark.parametrize("saving", [("hold",), ("retain", "--keep", "forever")])
@pytest.mark.parametrize(
    "fault", ["start.before_record:freeze", *(f"steer.before_step:freeze:{n}" for n in (1, 3, 5))]
)
def test_a_hold_or_a_longer_rule_stops_retention_that_is_under_way(sqlite, fault, saving):
    table = filled(sqlite, aged("a"))
    pruner = sqlite.start("retain", table, "--keep", "400d", "--yes", "--lease", "1s", fault=fault)
    pruner.await_frozen()
    sqlite.run(saving[0], table, "--tenant", "a", *saving[1:])
    assert_holds(sqlite, table, aged("a"))
    pruner.thaw()
    pruner.popen.communicate()
    sqlite.run("work")
    assert_holds(sqlite, table, aged("a"))


@pytest.mark.slow_on_cassandra
def test_a_hold_refuses_at_the_command_line_and_over_http(db):
    table = filled(db, aged("a") + aged("b"))
    db.driver(table).call(write=[write_of(*aged("a", [2]), ttl=86400)])
    path = f"/v1/tables/{table}"
    with Server(db) as server:
        placed = db.run("hold", table, "--tenant", "a", "--reason", "case 7")
        assert "1 row will expire, the first in 24h" in placed.stderr
        assert [(hold["tenant"], hold["reason"]) for hold in db.rows("hold", table)] == [
            ("a", "case 7")
        ]

        for words in (
            ["erase", table, "--tenant", "a"],
            ["erase", table, "--tenant", "a", "--ref", "r1"],
            ["drop", table],
        ):
            assert "legal hold" in db.run(*words, "--yes", status=1).stderr
        assert "legal hold" in server.problem(409, "DELETE", f"{path}/events", tenant="a")
        assert "legal hold" in server.problem(409, "DELETE", path)
        assert "TTL" in server.problem(409, "POST", f"{path}/events", aged("a", [3]), ttl=5)
        server.call("POST", f"{path}/events", aged("a", [4]))
        server.call("DELETE", f"{path}/events", tenant="b")
        assert_holds(db, table, aged("a", [*AGES, 2, 4]))

        db.run("hold", table, "--tenant", "a", "--lift")
        assert server.call("DELETE", f"{path}/events", tenant="a")["rows"] == 7
    assert db.rows("hold", table) == []


def test_a_hold_refuses_at_the_proxy_even_while_it_rehearses(cassandra):
    row = event("a", "2024-01-01T00:00:00Z", "1", "r", "n")
    table = cassandra.adopt([row], rest="WITH default_time_to_live = 86400")
    key = "tenant = 'a' AND at = '2024-01-01+0000' AND id = '1'"
    insert = f"INSERT INTO {table} (tenant, at, id) VALUES ('a', '2025-01-01+0000', '2')"
    with Proxy(cassandra) as proxy:
        wire = proxy.wire()
        assert "default TTL" in cassandra.run("hold", table, "--tenant", "a").stderr
        for statement in (
            f"DELETE FROM {table} WHERE {key}",
            f"DELETE note FROM {table} WHERE {key}",
            f"DELETE FROM {table} WHERE tenant = 'a'",
            f"DELETE FROM {table} WHERE {key} IF EXISTS",
            f"UPDATE {table} USING TTL 5 SET note = 'x' WHERE {key}",
            insert,
            f"TRUNCATE {table}",
            f"ALTER TABLE {table} DROP note",
            f"DROP TABLE {table}",
            f"DROP KEYSPACE {cassandra.keyspace}",
        ):
            answer = wire.query(statement)
            assert answer.error == INVALID and "legal hold" in answer.message, statement
        batch = [(f"{insert} USING TTL 0", []), (f"DELETE FROM {table} WHERE tenant = 'a'", [])]
        assert wire.batch(UNLOGGED, batch).error == INVALID
        assert_holds(cassandra, table, [row])
        wire.query(f"{insert} USING TTL 0").ok()
        cassandra.run("hold", table, "--tenant", "a", "--lift")


def test_an_erasure_has_a_receipt_and_can_be_checked(db):
    table = filled(db, FEW)
    db.run(*archiving(db, table, "2024-01-05"))
    db.run("width", table, "--tenant", "big", "1h", "--from", "2024-01-05", "--to", "2024-01-08")
    selection = (table, "--tenant", "big", "--ref", "ref-6")
    doomed = [row for row in BIG if row["ref"] == "ref-6"]
    assert "still stored" in db.run("erase", *selection, "--check", status=1).stdout

    db.run("erase", *selection, "--yes", "--receipt", db.folder / "receipt.json")
    removed = json.loads((db.folder / "receipt.json").read_text())["removed"]
    counts = {
        place: sum(t["count"] for t in removed if t["place"] == place)
        for place in {t["place"] for t in removed}
    }
    assert counts == {
        "archive": sum(row["at"] < "2024-01-05" for row in doomed),
        "bucket": sum(row["at"] >= "2024-01-05" for row in doomed),
        "kept source": sum("2024-01-05" <= row["at"] < "2024-01-08" for row in doomed),
        "references": len(doomed),
    }
    assert "nothing is left" in db.run("erase", *selection, "--check").stdout
    kept = [row for row in FEW if row not in doomed]
    assert read_with_duckdb(db) == [row for row in kept if row["at"] < "2024-01-05"]
    assert_holds(db, table, kept)


def test_the_check_sees_what_reads_do_not(sqlite):
    table = filled(sqlite, BIG)
    sqlite.run(*archiving(sqlite, table))
    sqlite.driver(table).call(tenant=[b"big"], erase_at=time.time_ns() // 1000)
    assert sqlite.rows("export", table) == []
    assert (
        objects(sqlite)[0].name
        in sqlite.run("erase", table, "--tenant", "big", "--check", status=1).stdout
    )

    (sqlite.folder / "cold").rename(sqlite.folder / "unmounted")
    assert (
        "is missing" in sqlite.run("erase", table, "--tenant", "nobody", "--check", status=1).stderr
    )
    (sqlite.folder / "unmounted").rename(sqlite.folder / "cold")
    sqlite.run("erase", table, "--tenant", "big", "--yes")
    assert objects(sqlite) == []


@pytest.mark.slow_after_first
@pytest.mark.parametrize("option", [("--ref", "ref-6"), ("--to", "2024-01-03T12:00")])
@pytest.mark.parametrize(
    "point",
    [
        "thaw.marked",
        "erase.before_references",
        "erase.before_archives",
        "archive.before_record",
        "archive.before_removal",
    ],
)
def test_a_killed_erasure_finishes_when_run_again(sqlite, point, option):
    point = "delete.recorded" if (point, option[0]) == ("thaw.marked", "--to") else point
    table = filled(sqlite, BIG)
    sqlite.run(*archiving(sqlite, table))
    words = ("erase", table, "--tenant", "big", *option)
    sqlite.kill_at(point, *words, "--yes")
    sqlite.run(*words, "--check", status=1)

    sqlite.run(*words, "--yes")
    sqlite.run(*words, "--check")
    kept = [
        r for r in BIG if (r["ref"] != "ref-6" if option[0] == "--ref" else r["at"] >= option[1])
    ]
    assert read_with_duckdb(sqlite) == in_key_order(kept)
    assert sqlite.stored_count(table, "refs") == len(kept)


@pytest.mark.parametrize("option", [("--ref", "ref-6"), ("--to", "2024-01-03T12:00")])
def test_a_late_retry_does_not_undo_an_erasure_in_archived_time(sqlite, option):
    table = filled(sqlite, BIG)
    sqlite.run(*archiving(sqlite, table))
    first_tried_at = time.time_ns() // 1000
    sqlite.run("erase", table, "--tenant", "big", *option, "--yes")
    kept = sqlite.rows("export", table)
    erased = [row for row in BIG if row not in kept]
    sqlite.driver(table).call(write=[write_of(row, timestamp=first_tried_at) for row in erased])
    assert erased and sqlite.rows("export", table) == kept


def test_an_erasure_reaches_an_archived_row_whose_reference_was_changed(sqlite):
    table = filled(sqlite, BIG)
    sqlite.run(*archiving(sqlite, table))
    sqlite.load(table, [{**BIG[5], "ref": "changed"}])
    sqlite.run("erase", table, "--tenant", "big", "--ref", "changed", "--yes")
    assert read_with_duckdb(sqlite) == BIG[:5] + BIG[6:]


@pytest.mark.parametrize("bounds", [(), ("--to", "now")])
def test_a_receipt_is_begun_first_and_outlasts_a_kill(sqlite, bounds):
    table = filled(sqlite, BIG)
    words = ("erase", table, "--tenant", "big", *bounds, "--yes", "--receipt")
    assert "cannot write" in sqlite.run(*words, sqlite.folder / "no/such", status=1).stderr
    assert_holds(sqlite, table, BIG)

    receipt = sqlite.folder / "receipt.json"
    sqlite.kill_at("erase.before_archives", *words, receipt)
    check = sqlite.run("erase", table, "--tenant", "big", "--check", "--receipt", receipt, status=1)
    assert "not finished" in check.stderr
    assert json.loads(receipt.read_text())["finished"] is False
    sqlite.run(*words, receipt)
    written = json.loads(receipt.read_text())
    assert written["finished"] is True
    assert sum(trace["count"] for trace in written["removed"]) == 2 * len(BIG)


def test_a_receipt_replaces_nothing_but_its_own_beginning(sqlite):
    table = filled(sqlite, aged("a") + aged("b") + aged("c"))
    erased, checked, begun = (sqlite.folder / f"{name}.json" for name in ("a", "check", "c"))
    erased.touch()
    sqlite.run("erase", table, "--tenant", "a", "--yes", "--receipt", erased)
    sqlite.run("erase", table, "--tenant", "a", "--check", "--receipt", checked)
    sqlite.kill_at(
        "erase.before_archives", "erase", table, "--tenant", "c", "--yes", "--receipt", begun
    )
    link = sqlite.folder / "link.json"
    link.symlink_to(erased)

    for path in (erased, checked, begun, link, sqlite.file("notes")):
        before = path.read_bytes()
        for tenant, option in (("a", "--check"), ("a", "--yes"), ("b", "--yes")):
            refused = sqlite.run(
                "erase", table, "--tenant", tenant, option, "--receipt", path, status=1
            )
            assert "give another file" in refused.stderr and path.read_bytes() == before
    assert_holds(sqlite, table, aged("b"))


def test_a_receipt_that_appears_during_an_erase_stays(sqlite):
    table = filled(sqlite, aged("a"))
    receipt = sqlite.folder / "receipt.json"
    words = ("erase", table, "--tenant", "a", "--yes", "--receipt", receipt)
    first = sqlite.freeze_at("erase.before_archives", *words, "--lease", "1s")
    sqlite.run(*words)
    finished = receipt.read_bytes()
    first.thaw()
    assert "finished receipt" in first.finish(status=1).stderr
    assert receipt.read_bytes() == finished


def test_a_tenant_without_rows_is_accepted_with_a_warning(sqlite):
    table = filled(sqlite, aged("acme", [1]))
    for command, *options in (
        ("hold",),
        ("hold", "--lift"),
        ("retain", "--keep", "forever"),
        ("retain",),
        ("width", "1d"),
        ("width",),
        ("archive", "--before", "2020", "--into", sqlite.folder / "cold"),
        ("restore",),
        ("erase", "--to", "2020", "--yes"),
        ("erase", "--to", "2020", "--check"),
    ):
        for tenant in ("acme", "acne"):
            told = sqlite.run(command, table, "--tenant", tenant, *options).stderr
            assert (f"no rows of the tenant '{tenant}'" in told) == (tenant == "acne"), command
    assert sqlite.rows("width", table, "--tenant", "acne")[-1]["width"] == "1d"

    sqlite.run("erase", table, "--tenant", "acme", "--yes")
    for tenant in ("acme", "acne"):
        receipt = sqlite.folder / f"{tenant}.json"
        sqlite.run("erase", table, "--tenant", tenant, "--check", "--receipt", receipt)
        assert json.loads(receipt.read_text())["tenant_found"] == (tenant == "acme")


def test_a_tenant_in_the_origin_is_known_at_both_doors(cassandra):
    table = cassandra.adopt(aged("acme"))
    with Server(cassandra) as server:
        for tenant in ("acme", "acne"):
            told = cassandra.run("retain", table, "--tenant", tenant).stderr
            asked = {"tenant": tenant, "acknowledge": True}
            answer = server.call("POST", f"/v1/tables/{table}/migrate", asked, 202)
            assert ("no rows" in told) == ("warning" in answer) == (tenant == "acne")


def test_a_width_for_a_tenant_without_rows_has_a_warning_over_http(sqlite):
    table = filled(sqlite, aged("acme", [1]))
    with Server(sqlite) as server:
        for tenant in ("acme", "acne"):
            asked = {"tenant": tenant, "width": "1d"}
            answer = server.call("PUT", f"/v1/tables/{table}/widths", asked, 202)
            assert len(answer["moves"]) == 1
            assert ("'acne'" in answer.get("warning", "")) == (tenant == "acne")


@pytest.mark.parametrize("words", [("hold",), ("retain", "--keep", "9d"), ("width", "1d")])
def test_a_setting_for_a_tenant_without_rows_is_asked_about_at_a_terminal(sqlite, words):
    table = filled(sqlite, aged("acme", [1]))
    keyboard, terminal = pty.openpty()
    for answer, status in ((b"n\n", 1), (b"y\n", 0)):
        os.write(keyboard, answer)
        sqlite.start(words[0], table, "--tenant", "acne", *words[1:], stdin=terminal).finish(status)
        settings = [sqlite.run(command, table) for command in ("hold", "retain", "width")]
        assert any("acne" in shown.stdout + shown.stderr for shown in settings) == (status == 0)
    os.close(keyboard)
    os.close(terminal)


def test_the_check_names_the_file_of_an_archiving_that_was_killed(sqlite):
    table = filled(sqlite, BIG)
    sqlite.kill_at("archive.before_manifest", *archiving(sqlite, table))
    sqlite.driver(table).call(tenant=[b"big"], erase_at=time.time_ns() // 1000)
    check = sqlite.run("erase", table, "--tenant", "big", "--check", status=1)
    assert objects(sqlite)[0].name in check.stdout


def test_an_archiver_that_wakes_after_an_erasure_leaves_no_file(sqlite):
    table = filled(sqlite, BIG)
    sleeper = sqlite.freeze_at(
        "archive.before_manifest", *archiving(sqlite, table), "--lease", "1s"
    )
    sqlite.run("erase", table, "--tenant", "big", "--yes")
    sleeper.thaw()
    sleeper.popen.communicate()
    assert [path.name for path in (sqlite.folder / "cold").rglob("*.*")] == ["schema.cql"]


def test_a_file_that_a_restored_database_does_not_know_is_left_alone(sqlite):
    table = filled(sqlite, BIG)
    sqlite.run(*archiving(sqlite, table))
    sqlite.sql(f"VACUUM INTO '{sqlite.folder}/backup.db'")
    sqlite.run("erase", table, "--tenant", "big", "--ref", "ref-6", "--yes")
    files = objects(sqlite)
    (sqlite.folder / "backup.db").rename(sqlite.folder / "pail.db")
    for _ in range(2):
        sqlite.run("erase", table, "--tenant", "big", "--from", "2030", "--yes", status=1)
        for width in ("1d", "1h", "1w"):
            sqlite.run("width", table, "--tenant", "other", width, "--from", "now")
    assert objects(sqlite) == files


@pytest.mark.parametrize("phase", ["closing", "detached"])
def test_a_hold_deletes_nothing_after_retention_was_killed(sqlite, phase):
    table = filled(sqlite, aged("a"))
    count = {"closing": 5, "detached": 6}[phase]
    sqlite.kill_at(
        "settle.before_registry", "retain", table, "--keep", "400d", "--yes", count=count
    )
    assert sqlite.move(table)["phase"] == phase

    placed = sqlite.run("hold", table, "--tenant", "a")
    sqlite.run("work")
    if phase == "detached":
        overlapping = ("width", table, "--tenant", "a", "1d", "--from", "2000")
        assert "is paused" in sqlite.run(*overlapping, status=1).stderr
    assert sqlite.stored_count(table, "data") == len(AGES)
    assert ("resume" in placed.stderr) == (phase == "detached")
    assert_holds(sqlite, table, aged("a", AGES if phase == "closing" else [300, 1]))


def test_a_hold_that_was_killed_is_listed_with_a_warning(sqlite):
    table = filled(sqlite, aged("a"))
    sqlite.kill_at("hold.before_route", "hold", table, "--tenant", "a")
    assert "half in force" in sqlite.run("hold", table).stderr
    sqlite.run("hold", table, "--tenant", "a")
    assert sqlite.run("hold", table).stderr == ""


def test_a_lost_archive_stops_neither_a_longer_rule_nor_a_drop(sqlite):
    table = filled(sqlite, BIG)
    cold = sqlite.folder / "cold"
    assert (
        "days or hours"
        in sqlite.run("archive", table, "--older-than", "6m", "--into", cold, status=2).stderr
    )
    sqlite.run(*archiving(sqlite, table))
    sqlite.run("archive", table, "--before", "2024-08", "--into", cold / "../cold")
    objects(sqlite)[0].unlink()
    sqlite.run("retain", table, "--keep", "forever")

    marker = next(cold.rglob("schema.cql"))
    marker.unlink()
    assert "gone for good" in sqlite.run("drop", table, "--yes", status=1).stderr
    marker.write_text("lost")
    sqlite.run("drop", table, "--yes")
    assert list(cold.rglob("*.*")) == []
