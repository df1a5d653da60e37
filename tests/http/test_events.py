"""Events through HTTP: the behaviour suite's main job, and what only this door can get wrong."""

import http.client
import itertools
import json
import random
import threading
import time
from contextlib import closing

import pytest
from support.harness import EVENTS, in_key_order, to_csv, to_jsonl
from support.samples import event, skewed_events
from support.servers import eventually
from support.web import Server

pytestmark = pytest.mark.threads

ROWS = skewed_events(6000)


def of_tenant(tenant, start="0", end="9"):
    return in_key_order(r for r in ROWS if r["tenant"] == tenant and start <= r["at"] < end)


def create(db, *options, **settings):
    table = db.create(*options, **settings) if options else db.create(EVENTS, "--ref-column", "ref")
    return table, f"/v1/tables/{table}"


def test_reads_give_what_was_written(db):
    table, path = create(db)
    with Server(db) as server:
        assert server.call("POST", f"{path}/events", ROWS[0]) == {"written": 1}
        server.call("POST", f"{path}/events", ROWS[:3000])
        server.call("POST", f"{path}/events", to_jsonl(ROWS[2000:]))
        assert in_key_order(db.rows("export", table)) == in_key_order(ROWS)

        big = of_tenant("big")
        pages = list(server.pages(f"{path}/events", tenant="big", limit=1000))
        assert pages == [big[:1000], big[1000:2000], big[2000:]]
        blanks = dict.fromkeys(("from", "to", "limit", "cursor", "ref"), "")
        assert server.call("GET", f"{path}/events", tenant="big", **blanks)["events"] == big[:100]
        assert server.call("GET", f"{path}/latest", tenant="big")["events"] == big[::-1][:50]
        assert server.call("GET", f"{path}/latest", tenant="nobody") == {
            "events": [],
            "cursor": None,
        }

        start, end = big[700]["at"], big[1900]["at"]
        in_range = server.events(
            f"{path}/events", tenant="big", from_=start, to=end, order="newest"
        )
        assert in_range == of_tenant("big", start, end)[::-1]
        found = server.events(f"{path}/events", tenant="big", ref="ref-5", limit=2)
        assert found == [row for row in big if row["ref"] == "ref-5"] != []

        assert server.call("GET", f"{path}/export", tenant="big") == to_csv(big)
        lines = server.call("GET", f"{path}/export", format="jsonl").splitlines()
        assert in_key_order(map(json.loads, lines)) == in_key_order(ROWS)


@pytest.mark.slow_on_cassandra
@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_random_steps_agree_with_a_sorted_list(db, order):
    """Pages come from two servers in turn, while the widths change under them."""
    chance = random.Random(order)
    rest = f"WITH CLUSTERING ORDER BY (at {order}, id {order})"
    table, path = create(db, EVENTS, "--ref-column", "ref", rest=rest)
    model = {}

    def moment():
        return (
            f"2024-0{chance.randint(1, 4)}-0{chance.randint(1, 3)}T0{chance.randint(0, 2)}:00:00Z"
        )

    def selection():
        start, end = sorted([moment(), moment()])
        given = {"from": start, "to": end, "ref": f"r{chance.randrange(3)}"}
        given = {name: value for name, value in given.items() if chance.random() < 0.5}
        rows = [
            row
            for row in in_key_order(model.values())
            if given.get("from", "0") <= row["at"] < given.get("to", "9")
            and given.get("ref", row["ref"]) == row["ref"]
        ]
        return {"tenant": "a", **given}, rows[::-1] if order == "DESC" else rows

    with Server(db) as one, Server(db) as two:
        servers, compared = itertools.cycle([one, two]), 0
        for step in chance.choices(["write", "read", "erase", "width"], [8, 8, 2, 1], k=90):
            query, expected = selection()
            if step == "write":
                keys = {(moment(), str(chance.randrange(9))) for _ in range(20)}
                rows = {key: event("a", *key, f"r{chance.randrange(3)}") for key in sorted(keys)}
                next(servers).call("POST", f"{path}/events", list(rows.values()))
                model.update(rows)
            elif step == "erase":
                assert next(servers).call("DELETE", f"{path}/events", **query)["rows"] == len(
                    expected
                )
                model = {key: row for key, row in model.items() if row not in expected}
            elif step == "width":
                eventually(lambda: all(m["phase"] == "reclaimed" for m in db.rows("moves", table)))
                change = {
                    "width": chance.choice(["1y", "1d", "1h"]),
                    "shards": chance.choice([1, 3]),
                }
                change |= {"tenant": "a", "from": moment(), "keep": "0"}
                next(servers).call("PUT", f"{path}/widths", change, 202)
            else:
                rows, page = [], {"cursor": ""}
                while page["cursor"] is not None:
                    query |= {"cursor": page["cursor"], "limit": chance.choice([1, 7, 50])}
                    page = next(servers).call("GET", f"{path}/events", **query)
                    assert len(page["events"]) == query["limit"] or page["cursor"] is None
                    rows += page["events"]
                assert rows == expected
                compared += len(rows)
        assert compared > 300


def test_values_keep_their_types(db):
    columns = "org int, zone text, at timeuuid, big bigint, price decimal, tags set<text>, raw blob"
    table, path = create(db, f"{columns}, PRIMARY KEY ((org, zone), at)")
    sent = (
        '{"org":7,"zone":"é\\"","at":"1ef21d2f-1207-11ef-8080-808080808080",'
        '"big":9007199254740993,"price":0.10000000000000000001,"tags":["a","b"],"raw":"0x00ff"}'
    )
    with Server(db) as server:
        server.call("POST", f"{path}/events", sent)
        assert db.run("export", table, "--format", "jsonl").stdout == sent + "\n"
        for tenant in (["7", 'é"'], '[7,"é\\""]'):
            assert server.events(f"{path}/events", tenant=tenant) == [json.loads(sent)]
        assert "2 columns" in server.problem(400, "GET", f"{path}/events", tenant="7")


def test_a_retry_is_safe(sqlite):
    table = sqlite.new_name()
    first = {"tenant": "a", "at": "2024-01-01T00:00:00Z", "note": "x"}
    sqlite.load(table, [first], "--tenant-column", "tenant", "--time-column", "at")
    path = f"/v1/tables/{table}/events"
    twins = [{**first, "note": "y"}] * 2
    with Server(sqlite) as server:
        written_at = time.time_ns() // 1000
        for _ in range(2):
            server.call("POST", path, twins, timestamp=written_at)
        assert sorted(row["note"] for row in server.events(path, tenant="a")) == ["x", "y", "y"]

        server.call("DELETE", path, tenant="a")
        server.call("POST", path, twins, timestamp=written_at)
        assert server.events(path, tenant="a") == []
        assert "timestamp" in server.problem(400, "POST", path, first, timestamp=written_at * 2)

        server.call("POST", path, first, ttl=1)
        eventually(lambda: server.events(path, tenant="a") == [])


@pytest.mark.slow_on_cassandra
def test_a_late_retry_brings_no_erased_event_back_after_a_move(db):
    table, path = create(db)
    path = f"{path}/events"
    erased, kept, late, later = (
        event("a", f"2024-01-0{day}T00:00:00Z", "1", f"ref-{day}") for day in (1, 2, 3, 4)
    )
    written_at = time.time_ns() // 1000
    with Server(db) as server:

        def after_sending(*rows):
            server.call("POST", path, list(rows), timestamp=written_at)
            return [row["ref"] for row in server.events(path, tenant="a")]

        after_sending(erased, kept)
        server.call("DELETE", path, tenant="a", ref="ref-1")
        db.run("width", table, "1d", "--tenant", "a", "--from", "2024", "--to", "2025")
        move = db.move(table)["id"]
        assert after_sending(erased, kept) == ["ref-2"]

        db.run("move", move, "close")
        assert db.move(table)["phase"] == "retained"
        assert after_sending(erased, late) == ["ref-2", "ref-3"]

        db.run("move", move, "reclaim")
        assert "deleted its source" in server.problem(
            409, "POST", path, later, timestamp=written_at
        )
        server.call("POST", path, later)
        assert after_sending(kept) == ["ref-2", "ref-3", "ref-4"]
        assert "check the spelling" in server.call("DELETE", path, tenant="A")["warning"]


def test_equal_events_without_an_id_are_two_unless_one_is_a_retry(db):
    table, one = db.new_name(), {"tenant": "a", "at": "2024-01-01T00:00:00Z", "note": "x"}
    db.load(table, [one], "--tenant-column", "tenant", "--time-column", "at")
    path, now = f"/v1/tables/{table}/events", time.time_ns() // 1000
    with Server(db) as server:

        def count_after(key=None, **query):
            headers = {"Idempotency-Key": key} if key else {}
            server.call("POST", path, one, headers=headers, **query)
            return len(server.events(path, tenant="a"))

        assert [count_after(), count_after()] == [2, 3]
        assert [count_after("k"), count_after("k"), count_after("l", timestamp=now)] == [4, 4, 5]
        assert [count_after(timestamp=now + step) for step in (0, 0, 1)] == [6, 6, 7]


def test_bad_input_is_named_and_stores_nothing(sqlite):
    table, path = create(sqlite)
    good = event("a", "2024-01-01T00:00:00Z", "1")
    bodies = {
        "event 2: at": [good, {**good, "at": "soon"}],
        "no column 'colour'": [good, {**good, "colour": 1}],
        "event 2": [good, {**good, "tenant": None}],
        "events 1 and 2 have one key": [good, {**good, "note": "other"}],
        "never closed": json.dumps([good])[:-1],
        "must be a JSON object": [good, 5],
        "nested": '{"note":' + "[" * 100_000,
        "UTF-8": b'{"tenant":"\xff"}',
        "the body must be": "",
    }
    queries = {
        "give tenant": {},
        "no parameter 'form'": {"tenant": "a", "form": "2024"},
        "limit must be": {"tenant": "a", "limit": "-1"},
        "given twice": {"tenant": "a", "to": ["2024", "2025"]},
        "later than": {"tenant": "a", "from": "2025", "to": "2024"},
        "not a cursor": {"tenant": "a", "cursor": "00ff"},
        "zero bytes": {"tenant": "a\0b"},
    }
    with Server(sqlite) as server:
        for cause, body in bodies.items():
            assert cause in server.problem(400, "POST", f"{path}/events", body)
        assert sqlite.rows("export", table) == []
        for cause, query in queries.items():
            assert cause in server.problem(400, "GET", f"{path}/events", **query)

        server.call("POST", f"{path}/events", good)
        assert "to is empty" in server.problem(400, "DELETE", f"{path}/events", tenant="a", to="")
        assert server.call("DELETE", f"{path}/events", tenant="a", dry_run="true")["rows"] == 1
        assert sqlite.rows("export", table) == [good]
        assert "no table" in server.problem(404, "GET", "/v1/tables/none/events", tenant="a")


@pytest.mark.parametrize("action", ["fail", "die"])
def test_a_broken_export_never_looks_complete(sqlite, action):
    table, path = create(sqlite)
    sqlite.load(table, ROWS)
    with Server(sqlite, fault=f"http.chunk_sent:{action}") as server:
        with pytest.raises(http.client.IncompleteRead):
            server.request("GET", f"{path}/export")
        if action == "die":
            server.process.popen.wait()
        else:
            assert "pail_http_failures_total 1\n" in server.call("GET", "/metrics")
            assert b" 426 " in server.raw(f"GET {path}/export HTTP/1.0\r\n\r\n".encode())


def test_a_kill_under_load_loses_no_acknowledged_event(db):
    table, path = create(db)
    acknowledged, numbers = [], itertools.count()

    def write(server):
        with closing(server.connect()) as connection:
            for number in numbers:
                at = f"20{number % 30:02}-01-01T00:00:00Z"
                rows = [event(f"t{i}", at, str(number), f"r{number}") for i in range(3)]
                try:
                    connection.request("POST", f"{path}/events", json.dumps(rows))
                    response = connection.getresponse()
                    response.read()
                except (OSError, http.client.HTTPException):
                    return
                acknowledged.extend(rows if response.status == 200 else [])

    for goal in (200, 400, 600):
        with Server(db, "--lease", "2s") as server:
            writers = [threading.Thread(target=write, args=[server]) for _ in range(4)]
            for writer in writers:
                writer.start()
            eventually(lambda goal=goal: len(acknowledged) > goal)
            server.kill()
            for writer in writers:
                writer.join()

    stored = db.rows("export", table)
    assert [row for row in acknowledged if row not in stored] == []
    last = acknowledged[-1]
    assert db.rows("find", table, "--tenant", last["tenant"], last["ref"]) == [last]


def test_a_failed_write_with_a_ttl_leaves_the_older_row_findable(db):
    table, path = create(db)
    row, witness = (event("a", "2024-01-01T00:00:00Z", id, id) for id in ("old", "witness"))
    db.load(table, [row])

    with Server(db, fault="write.before_rows:fail") as server:
        server.call("POST", f"{path}/events", row, status=500, ttl=1)
        server.call("POST", f"{path}/events", witness, ttl=2)
        eventually(lambda: server.events(f"{path}/events", tenant="a") == [row])

        assert server.events(f"{path}/events", tenant="a", ref="old") == [row]
