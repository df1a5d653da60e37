"""Retention, legal holds and archives through HTTP."""

import json
import signal
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from support.archives import FEW, assert_holds, filled, objects, read_with_duckdb
from support.samples import event, iso, write_of
from support.servers import eventually
from support.web import Server

pytestmark = pytest.mark.threads

NOW = datetime.now(UTC)
OLD = [row for row in FEW if row["at"] < "2024-07"]


def aged(tenant, ages=(900, 700, 500, 300, 1)):
    return [event(tenant, iso(NOW - timedelta(days=age)), "1", f"r{age}", "n") for age in ages]


def audited(db, table):
    """The table's HTTP requests in the audit log, the oldest first."""
    path = f"/v1/tables/{table}"
    return [
        (entry["act"].replace(path, ""), entry["outcome"])
        for entry in reversed(db.rows("audit", "-n", 1000))
        if entry["door"] == "http" and path in entry["act"]
    ]


@pytest.mark.slow_on_cassandra
def test_a_rule_is_tried_acknowledged_shown_and_run(db):
    rows = aged("usual") + aged("lasting")
    table = filled(db, rows)
    path = f"/v1/tables/{table}/retention"
    with Server(db) as server:
        assert server.call("GET", path) == {"keep": "forever", "tenants": []}
        server.call("PUT", path, {"tenant": "lasting", "keep": "forever"})
        assert "warning" in server.call("PUT", path, {"tenant": "newcomer", "keep": "36h"})

        tried = server.call("PUT", path, {"keep": "400d", "dry_run": True})
        assert tried["buckets"] == db.rows("retain", table, "--keep", "400d", "--dry-run")
        assert (tried["expired_buckets"], len(tried["buckets"]), tried["complete"]) == (3, 3, True)
        assert "drop 3 expired buckets" in server.problem(409, "PUT", path, {"keep": "400d"})
        assert server.call("GET", path)["keep"] == "forever"
        assert_holds(db, table, rows)

        done = server.call("PUT", path, {"keep": "400d", "acknowledge": True})
        assert (done["dry_run"], done["expired_buckets"]) == (False, 3)
        kept = aged("usual", [300, 1]) + aged("lasting")
        assert_holds(db, table, kept)
        rules = server.call("GET", path)
        assert rules["keep"] == "400d"
        assert {rule["tenant"]: rule["keep"] for rule in rules["tenants"]} == {
            "lasting": "forever",
            "newcomer": "36h",
        }

        late = aged("usual", [600])
        db.load(table, late)
        assert server.call("POST", f"{path}/run", dry_run="true")["expired_buckets"] == 1
        server.call("POST", f"{path}/run", {"tenant": "lasting"})
        assert_holds(db, table, kept + late)
        assert server.call("POST", f"{path}/run")["expired_buckets"] == 1
        assert_holds(db, table, kept)

        server.call("PUT", path, {"tenant": "newcomer", "keep": "default"})
        assert [rule["tenant"] for rule in server.call("GET", path)["tenants"]] == ["lasting"]

    assert audited(db, table) == [
        ("PUT /retention tenant=lasting keep=forever", "done"),
        ("PUT /retention tenant=newcomer keep=36h", "done"),
        ("PUT /retention keep=400d", "failed"),
        ("PUT /retention keep=400d acknowledge=true", "done"),
        ("POST /retention/run tenant=lasting", "done"),
        ("POST /retention/run", "done"),
        ("PUT /retention tenant=newcomer keep=default", "done"),
    ]


@pytest.mark.slow_on_cassandra
def test_a_hold_is_placed_listed_and_lifted(db):
    table = filled(db, aged("a") + aged("b"))
    db.driver(table).call(write=[write_of(*aged("a", [2]), ttl=86400)])
    path = f"/v1/tables/{table}"
    with Server(db) as server:
        placed = server.call("PUT", f"{path}/holds", {"tenant": "a", "reason": "case 7"})
        assert placed["held"] and "1 row will expire" in placed["warning"]
        (listed,) = db.rows("hold", table)
        assert (listed["tenant"], listed["reason"]) == ("a", "case 7")
        assert server.call("GET", f"{path}/holds") == {"holds": [{**listed, "in_force": True}]}

        assert "legal hold" in server.problem(409, "DELETE", f"{path}/events", tenant="a")
        server.call("PUT", f"{path}/retention", {"keep": "400d", "acknowledge": True})
        assert_holds(db, table, aged("a") + aged("a", [2]) + aged("b", [300, 1]))

        assert not server.call("DELETE", f"{path}/holds", tenant="a")["held"]
        assert server.call("GET", f"{path}/holds") == {"holds": []}
        assert server.call("DELETE", f"{path}/events", tenant="a")["rows"] == 6
        assert "warning" in server.call("PUT", f"{path}/holds", {"tenant": "mistyped"})
        server.call("DELETE", f"{path}/holds", tenant="mistyped")

    assert audited(db, table)[0] == ('PUT /holds tenant=a reason="case 7"', "done")
    assert "case 7" not in server.log.read_text()


def test_a_hold_that_was_interrupted_is_listed_as_not_in_force(sqlite):
    table = filled(sqlite, aged("a"))
    sqlite.kill_at("hold.before_route", "hold", table, "--tenant", "a")
    path = f"/v1/tables/{table}/holds"
    with Server(sqlite) as server:
        assert [hold["in_force"] for hold in server.call("GET", path)["holds"]] == [False]
        server.call("PUT", path, {"tenant": "a"})
        assert [hold["in_force"] for hold in server.call("GET", path)["holds"]] == [True]


@pytest.mark.slow_on_cassandra
def test_time_is_archived_and_restored(db):
    table = filled(db, FEW)
    path, cold = f"/v1/tables/{table}", str(db.folder / "cold")
    with Server(db) as server:
        asked = {"into": f"{cold}/", "to": "2024-07"}
        assert server.call("POST", f"{path}/archive", asked) == {"rows": len(OLD), "into": cold}
        assert read_with_duckdb(db) == OLD
        assert db.stored_count(table, "data") == len(FEW) - len(OLD)
        assert server.call("POST", f"{path}/archive", asked)["rows"] == 0
        assert_holds(db, table, FEW)

        others = [row for row in OLD if row["tenant"] != "big"]
        restored = server.call("POST", f"{path}/restore", {"tenant": "big"})
        assert restored == {"rows": len(OLD) - len(others)}
        assert read_with_duckdb(db) == others
        server.call("POST", f"{path}/archive", {"into": cold, "older_than": "30d"})
        assert read_with_duckdb(db) == FEW
        assert server.call("POST", f"{path}/restore") == {"rows": len(FEW)}

    assert objects(db) == []
    assert_holds(db, table, FEW)
    assert audited(db, table)[0] == (f"POST /archive into={cold}/ to=2024-07", "done")


def test_a_request_that_is_not_exact_changes_nothing(sqlite):
    table = filled(sqlite, aged("a"))
    cold = str(sqlite.folder / "cold")
    refused = [
        ("PUT", "retention", {}, "give keep"),
        ("PUT", "retention", {"keep": "6m", "acknowledge": True}, "days or hours"),
        ("PUT", "retention", {"keep": "1d", "acknowledge": True, "tenant": ""}, "empty"),
        ("PUT", "retention", {"keep": "1d", "acknowledge": True, "dry_run": "yes"}, "dry_run"),
        ("POST", "retention/run", {"keep": "1d"}, "no parameter"),
        ("PUT", "holds", {"reason": "case 7"}, "give tenant"),
        ("DELETE", "holds", {}, "give tenant"),
        ("POST", "archive", {"to": "now"}, "give into"),
        ("POST", "archive", {"into": cold}, "either to or older_than"),
        ("POST", "archive", {"into": cold, "to": "now", "older_than": "1d"}, "either"),
        ("POST", "archive", {"into": cold, "older_than": "6m"}, "older_than takes"),
        ("POST", "archive", {"into": cold, "to": "now", "dry_run": True}, "no parameter"),
        ("POST", "archive", {"into": "cold", "to": "now"}, "absolute"),
        ("POST", "archive", {"into": f"{cold}/../warm", "to": "now"}, "absolute"),
        ("POST", "archive", {"into": f"{cold}\n", "to": "now"}, "a directory"),
        ("POST", "archive", {"into": f"{cold}\0", "to": "now"}, "UTF-8"),
        ("POST", "restore", {"from": "2025", "to": "2024"}, "later than"),
    ]
    with Server(sqlite) as server:
        for method, route, body, cause in refused:
            assert cause in server.problem(400, method, f"/v1/tables/{table}/{route}", body)
        assert server.call("GET", f"/v1/tables/{table}/retention")["keep"] == "forever"

    assert [*sqlite.folder.glob("cold*"), *sqlite.folder.glob("warm")] == []
    assert sqlite.rows("moves") == sqlite.rows("hold", table) == []
    assert_holds(sqlite, table, aged("a"))


def test_a_tables_admin_can_do_all_but_choose_where_files_go(sqlite):
    table, other = filled(sqlite, aged("a")), sqlite.create()
    tokens = sqlite.folder / "tokens"
    issue = ("token", "owner", "--role", "admin", "--table", table, "--tokens", tokens)
    token = sqlite.run(*issue).stdout.strip()
    with Server(sqlite, "--tokens", tokens) as server:
        for method, route, body in [
            ("GET", "retention", None),
            ("PUT", "retention", {"keep": "4000d"}),
            ("POST", "retention/run", None),
            ("GET", "holds", None),
            ("PUT", "holds", {"tenant": "a"}),
            ("DELETE", "holds", {"tenant": "a"}),
            ("POST", "restore", None),
        ]:
            server.call(method, f"/v1/tables/{table}/{route}", body, token=token)
            server.problem(403, method, f"/v1/tables/{other}/{route}", body, token=token)
        asked = {"into": str(sqlite.folder / "cold"), "to": "now"}
        server.problem(403, "POST", f"/v1/tables/{table}/archive", asked, token=token)
    assert not (sqlite.folder / "cold").exists()


@pytest.mark.parametrize("leaver", ["client", "server"])
def test_an_archive_is_finished_after_either_side_has_gone(sqlite, leaver):
    table = filled(sqlite, FEW)
    path = f"/v1/tables/{table}/archive"
    asked = {"into": str(sqlite.folder / "cold"), "to": "2024-07"}
    with Server(sqlite, "--lease", "2s", fault="start.before_record:freeze") as server:
        with closing(server.connect()) as client:
            client.request("POST", path, json.dumps(asked))
            server.process.await_frozen()
        if leaver == "client":
            server.send_signal(signal.SIGCONT)
            eventually(lambda: audited(sqlite, table)[0][1] == "done")
        else:
            server.kill()
            server.start("archive.before_record:die")
            with pytest.raises(ConnectionError):
                server.request("POST", path, json.dumps(asked))
            server.process.popen.wait()
            server.start()
            assert_holds(sqlite, table, FEW)
            server.call("POST", path, asked)
            assert [outcome for _, outcome in audited(sqlite, table)] == ["begun", "begun", "done"]

    assert read_with_duckdb(sqlite) == OLD
    assert sqlite.stored_count(table, "data") == len(FEW) - len(OLD)
    assert_holds(sqlite, table, FEW)
