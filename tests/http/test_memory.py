"""A server's memory is bounded by its settings, and not by its tenants or its clients."""

import http.client
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest
from support.harness import ENVIRONMENT, EVENTS
from support.samples import START, event, iso
from support.servers import eventually
from support.web import Server

pytestmark = pytest.mark.threads


@pytest.fixture(autouse=True)
def without_quarantine(monkeypatch):
    """The sanitizer would hold on to what has been freed."""
    options = ENVIRONMENT["ASAN_OPTIONS"] + ":quarantine_size_mb=1"
    monkeypatch.setitem(ENVIRONMENT, "ASAN_OPTIONS", options)


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.popen.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


def events(count, **more):
    return [event("a", iso(START + timedelta(minutes=n)), f"{n:06}", **more) for n in range(count)]


def test_a_tenant_of_many_segments(sqlite):
    table = sqlite.create(EVENTS)
    sqlite.load(table, events(10000, note="n"))
    sqlite.run("set", table, "--target-rows", 10)
    bucket = sqlite.rows("partitions", table)[0]["bucket"]
    sqlite.run("split", table, "--tenant", "a", "--bucket", bucket, "--yes")
    assert len(sqlite.rows("width", table, "--tenant", "a")) > 1500

    with Server(sqlite, "--threads", 1) as server:
        eventually(lambda: server.call("GET", f"/v1/tables/{table}/overview")["largest"])
        assert peak_megabytes(server) < 150


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "size"), [(10000, 400), (100, 40000)])
def test_clients_that_never_read(sqlite, limit, size):
    table = sqlite.create(EVENTS)
    sqlite.load(table, events(limit, note="x" * size))
    path = f"/v1/tables/{table}/events"

    with Server(sqlite, "--threads", 1, "--client-timeout", "10m") as server:
        with ExitStack() as stack:
            for _ in range(200):
                client = stack.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                client.connect((server.host, server.port))
                request = f"GET {path}?tenant=a&limit={limit} HTTP/1.1\r\nHost: localhost\r\n\r\n"
                client.sendall(request.encode() * 2)
            for _ in range(3):
                assert len(server.call("GET", path, tenant="a", limit=1)["events"]) == 1
            assert peak_megabytes(server) < 400

        eventually(lambda: server.request("GET", f"{path}?tenant=a&limit={limit}").status == 200)


def test_large_pages_wait_for_their_turn(sqlite):
    table = sqlite.create(EVENTS)
    sqlite.load(table, events(500, note="x" * 10000))

    with Server(sqlite, "--threads", 1) as server, ExitStack() as stack:
        clients = [http.client.HTTPConnection(server.host, server.port) for _ in range(40)]
        for client in clients:
            stack.callback(client.close)
            client.request("GET", f"/v1/tables/{table}/events?tenant=a&limit=10000")
        with ThreadPoolExecutor(len(clients)) as pool:
            pages = pool.map(lambda client: json.load(client.getresponse()), clients)
            assert all(page["events"] and page["cursor"] for page in pages)
