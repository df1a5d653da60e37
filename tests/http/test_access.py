"""Tokens, web pages elsewhere, TLS, and clients that are slow or send too much."""

import json
import re
import socket
import sqlite3
import ssl
from contextlib import ExitStack, closing

import pytest
from support.samples import event
from support.servers import eventually, make_certificate
from support.web import CONTRACT, Server

pytestmark = pytest.mark.threads

AT = "2024-01-01T00:00:00Z"
ROLES = ["none", "read", "write", "admin"]


def issue(db, name, role, *options):
    words = ("token", name, "--role", role, "--tokens", db.folder / "tokens", *options)
    return db.run(*words).stdout.strip()


def test_each_operation_needs_the_role_that_the_contract_says(sqlite):
    table = sqlite.create()
    tokens = {role: issue(sqlite, role, role) for role in ROLES[1:]}
    limited = issue(sqlite, "page", "write", "--tenant", "a")

    with Server(sqlite, "--tokens", sqlite.folder / "tokens") as server:

        def status(method, path, token):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return server.request(method.upper(), f"{path}?unknown=1", None, headers).status

        for pattern, methods in CONTRACT["paths"].items():
            path = re.sub(r"\{\w+\}", "1", pattern.replace("{table}", table))
            for method, operation in methods.items():
                *for_tenants, needed = operation["x-role"].split()
                admitted = 200 if needed == "none" else 400
                for role in ROLES:
                    refusal = 401 if role == "none" else 403
                    is_enough = ROLES.index(role) >= ROLES.index(needed)
                    assert status(method, path, tokens.get(role)) == (
                        admitted if is_enough else refusal
                    )
                is_open = for_tenants or needed == "none"
                assert status(method, path, limited) == (admitted if is_open else 403), path


def test_a_limited_token_sees_only_its_own(sqlite):
    table, other = sqlite.create(), sqlite.create()
    rows = [event(tenant, AT, id) for tenant in ("a", "ab") for id in "12"]
    sqlite.load(table, rows)
    token = issue(sqlite, "page", "write", "--tenant", "a", "--table", table)
    path = f"/v1/tables/{table}"

    with Server(sqlite, "--tokens", sqlite.folder / "tokens") as server:
        assert server.events(f"{path}/events", token=token) == rows[:2]
        assert server.call("GET", f"{path}/export", token=token).count("\n") == 3
        assert server.call("GET", "/v1/me", token=token)["tenant"] == "a"
        assert [t["name"] for t in server.call("GET", "/v1/tables", token=token)["tables"]] == [
            table
        ]
        for route in ("events", "latest", "export"):
            server.problem(403, "GET", f"{path}/{route}", token=token, tenant="ab")
        server.problem(403, "GET", f"/v1/tables/{other}/events", token=token)
        server.problem(403, "GET", "/v1/tables/absent/events", token=token)

        mixed = [event("a", AT, "3"), event("ab", AT, "3")]
        server.problem(403, "POST", f"{path}/events", mixed, token=token)
        assert sqlite.rows("export", table) == rows
        server.call("POST", f"{path}/events", mixed[0], token=token)


def test_the_file_of_tokens_is_followed(sqlite):
    file = sqlite.folder / "tokens"
    first = issue(sqlite, "first", "read")
    assert first not in file.read_text()
    assert file.stat().st_mode & 0o077 == 0

    with Server(sqlite, "--tokens", file, "--threads", 1) as server:

        def holds(token):
            return (
                server.request("GET", "/v1/me", None, {"Authorization": f"Bearer {token}"}).status
                == 200
            )

        second = issue(sqlite, "second", "read")
        eventually(lambda: holds(second))
        file.write_text(file.read_text().split("\n")[1])
        eventually(lambda: not holds(first) and holds(second))
        third = issue(sqlite, "third", "read")
        eventually(lambda: holds(third))
        file.write_text(f'{{"name": "cut short", "token": "{third}')
        eventually(lambda: not holds(second))
        assert "line 1" in server.log.read_text()
        assert third not in server.log.read_text()

    assert (
        "line 1"
        in sqlite.run(
            "serve", "--http", f"127.0.0.1:{server.port}", "--tokens", file, status=1
        ).stderr
    )
    assert "needs --tokens" in sqlite.run("serve", "--http", "192.0.2.1:8080", status=2).stderr
    refused = sqlite.run(
        "token", "x", "--role", "admin", "--tenant", "a", "--tokens", file, status=2
    )
    assert "but not admin" in refused.stderr


def test_a_page_elsewhere_cannot_drive_it(sqlite):
    table = sqlite.create()
    path = f"/v1/tables/{table}/events"
    with Server(sqlite) as server:
        for headers in (
            {"Origin": "https://example.com"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
            {"Host": "example.com", "Origin": "http://example.com"},
            {"Host": "127.0.0.1.example.com"},
            {"Sec-Fetch-Site": "cross-site"},
        ):
            server.problem(403, "POST", path, event("a", AT, "1"), headers=headers)
        assert sqlite.rows("export", table) == []
        server.call("POST", path, event("a", AT, "1"), headers={"Origin": server.url})
        server.call("GET", path, tenant="a", headers={"Host": f"localhost:{server.port}"})

    token, site = issue(sqlite, "page", "read"), "https://app.example.com"
    with Server(sqlite, "--tokens", sqlite.folder / "tokens", "--allow-origin", site) as server:
        preflight = server.request("OPTIONS", path, None, {"Origin": site})
        assert preflight.headers["Access-Control-Allow-Origin"] == site
        assert "Authorization" in preflight.headers["Access-Control-Allow-Headers"]
        server.call("GET", path, tenant="a", token=token, headers={"Origin": site})
        server.problem(403, "GET", path, token=token, headers={"Origin": f"{site}.example"})


def test_tls(sqlite):
    table = sqlite.create()
    authority, identity = make_certificate(sqlite.folder, "server")
    rows = [event("a", AT, f"{number:04}", note="n" * 500) for number in range(1000)]
    with Server(
        sqlite, "--cert", identity, tls=ssl.create_default_context(cafile=authority)
    ) as server:
        server.call("POST", f"/v1/tables/{table}/events", rows)
        assert server.events(f"/v1/tables/{table}/events", tenant="a", limit=1000) == rows
        assert b"200 OK" not in server.raw(b"GET /healthz HTTP/1.1\r\n\r\n")


def test_the_protocol_and_its_limits(sqlite):
    table = sqlite.create()
    post = f"POST /v1/tables/{table}/events HTTP/1.1\r\n".encode()
    body = f'{{"tenant":"a","at":"{AT}","id":"1"}}'.encode()
    close = b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
    chunked = b"Transfer-Encoding: chunked\r\n\r\n"
    sized = b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    requests = {
        post + chunked + b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body) + close: [200, 200],
        post + b"Expect: 100-continue\r\n" + sized + close: [100, 200, 200],
        post + b"Connection: Upgrade\r\nUpgrade: h2c\r\n" + sized + close: [200, 200],
        b"HEAD / HTTP/1.1\r\n\r\nPUT /healthz HTTP/1.1\r\n\r\nGET /none HTTP/1.0\r\n\r\n": [
            200,
            405,
            404,
        ],
        post + b"Content-Length: 16777217\r\n\r\n" + close: [413],
        post + chunked + b"1000001\r\n" + b" " * 0x1000001: [413],
        post + b"Content-Encoding: gzip\r\n" + sized + close: [415],
        post + b"Content-Length: 1\r\n" + chunked + close: [400],
        post + b"X: " + b"x" * 90_000: [431],
        b"\x04\x00\x00\x00\x05": [400],
    }
    with Server(sqlite) as server:
        for request, statuses in requests.items():
            answered = re.findall(rb"HTTP/1.1 (\d+)", server.raw(request))
            assert list(map(int, answered)) == statuses, request[:200]


def test_slow_clients_time_out(sqlite):
    table = sqlite.create()
    sqlite.load(table, [event("a", AT, str(number), note="n" * 100_000) for number in range(200)])
    with Server(sqlite, "--client-timeout", "300ms") as server:
        assert server.raw(b"") == b""
        assert b" 408 " in server.raw(b"GET /healthz HT")
        post = f"POST /v1/tables/{table}/events HTTP/1.1\r\nContent-Length: 9\r\n\r\n{{"
        assert b" 408 " in server.raw(post.encode())

        with socket.create_connection((server.host, server.port)) as stalled:
            stalled.sendall(f"GET /v1/tables/{table}/export HTTP/1.1\r\n\r\n".encode())
            eventually(lambda: "/export" in server.log.read_text())
            assert not stalled.makefile("rb").read().endswith(b"\r\n0\r\n\r\n")


@pytest.mark.parametrize("is_idle", [True, False])
def test_a_stop_answers_what_is_under_way(sqlite, is_idle):
    table = sqlite.create()
    body = f'{{"tenant":"a","at":"{AT}","id":"1"}}'.encode()
    head = f"POST /v1/tables/{table}/events HTTP/1.1\r\nContent-Length: {len(body)}\r\n"
    with Server(sqlite) as server, socket.create_connection((server.host, server.port)) as client:
        client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode() + body * is_idle)
        assert b" 100 " in client.recv(25)
        server.process.popen.terminate()
        eventually(lambda: "stopping" in server.log.read_text())
        client.sendall(body * (not is_idle))
        assert b" 200 " in client.makefile("rb").read()
        assert server.process.popen.wait(60) == 0
    assert sqlite.rows("nodes") == []


@pytest.mark.parametrize("nothing", [None, [], {}, [None], ""])
def test_a_value_that_is_nothing_widens_nothing(sqlite, nothing):
    table = sqlite.create()
    sqlite.load(table, [event("a", AT, "1")])
    with Server(sqlite) as server:
        for name in ("to", "dry_run"):
            body = {"tenant": "a", name: nothing}
            assert name in server.problem(400, "DELETE", f"/v1/tables/{table}/events", body)
    assert len(sqlite.rows("export", table)) == 1

    tokens = sqlite.file(
        json.dumps({"name": "n", "role": "read", "token": "t" * 20, "tenant": nothing})
    )
    address = f"127.0.0.1:{server.port}"
    assert "line 1" in sqlite.run("serve", "--http", address, "--tokens", tokens, status=1).stderr


def test_a_write_is_refused_for_its_settings_or_its_number_of_values(sqlite):
    table = sqlite.create()
    path, row = f"/v1/tables/{table}/events", event("a", AT, "1")
    with Server(sqlite) as server:
        assert "microseconds" in server.problem(400, "POST", path, row, timestamp=1767225600000)
        assert "empty" in server.problem(400, "POST", path, row, ttl="")
        assert "500000 values" in server.problem(400, "POST", path, {**row, "note": [0] * 500001})
    assert sqlite.rows("export", table) == []


def test_one_token_cannot_take_all_exports(sqlite):
    table = sqlite.create()
    sqlite.load(table, [event("a", AT, f"{number}", note="n" * 100_000) for number in range(200)])
    greedy, other = issue(sqlite, "greedy", "read"), issue(sqlite, "other", "read")
    path = f"/v1/tables/{table}/export"
    with (
        Server(sqlite, "--tokens", sqlite.folder / "tokens", "--threads", 1) as server,
        ExitStack() as stack,
    ):
        for _ in range(4):
            connection = stack.enter_context(closing(server.connect()))
            connection.request("GET", path, headers={"Authorization": f"Bearer {greedy}"})
            assert stack.enter_context(connection.getresponse()).status == 200
        server.problem(429, "GET", path, token=greedy)
        server.call("GET", path, token=other, tenant="nobody")


def test_reads_go_on_while_a_write_waits_for_the_lock_of_the_file(sqlite):
    table = sqlite.create()
    path = f"/v1/tables/{table}/events"
    with (
        Server(sqlite, "--threads", 1, "--lease", "5m") as server,
        closing(server.connect()) as writer,
        closing(sqlite3.connect(sqlite.options[1])) as rival,
    ):
        assert server.events(path, tenant="a") == []
        rival.execute("BEGIN IMMEDIATE")
        writer.request("POST", path, json.dumps(event("a", AT, "1")))
        for _ in range(20):
            assert server.events(path, tenant="a") == []
        rival.rollback()
        assert writer.getresponse().status == 200


def test_a_value_cannot_forge_the_record_of_an_act(sqlite):
    table = sqlite.create()
    with Server(sqlite) as server:
        server.call("DELETE", f"/v1/tables/{table}/events", tenant="a to=2020")
    sqlite.run("erase", table, "--tenant", "a --to 2020", "--yes")
    acts = " ".join(act["act"] for act in sqlite.rows("audit"))
    assert 'tenant="a to=2020"' in acts and '--tenant "a --to 2020"' in acts
