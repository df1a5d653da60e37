"""ScyllaDB's tombstone_gc, through a relay that gives Cassandra that option."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import closing, suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from support.harness import Database
from support.wire import SUPPORTED, integer, short

HEADER = 9
FILLER = (
    b"AND cdc = false"  # the database gets this in the option's place, so pail must not have it
)
OPTION = re.compile(rb"tombstone_gc = \{\s*'mode'\s*:\s*'(\w+)'[^}]*\}")
DESCRIBED = "tombstone_gc = {'mode': '%s', 'propagation_delay_in_seconds': '3600'}"


class Relay(socketserver.BaseRequestHandler):
    """Each edit keeps a statement's length, so that the frame around it stays as it is."""

    def to_database(self, _opcode, body):
        statement = re.search(rb'(?:CREATE|ALTER) TABLE [A-Z ]*"\w+"\."(\w+)"', body)
        if statement and (option := OPTION.search(body)):
            self.server.modes[statement[1].decode()] = option[1].decode()
            return body.replace(option[0], FILLER[len("AND ") :].ljust(len(option[0])))
        return body

    def to_pail(self, opcode, body):
        if opcode == SUPPORTED:
            count = integer(int.from_bytes(body[:2], "big") + 1, 2)
            return count + body[2:] + short("SCYLLA_SHARD") + integer(1, 2) + short("0")
        table = re.search(rb"CREATE TABLE \w+\.(\w+)", body)
        if table and (room := re.search(rb"compaction = \{.*", body)):
            option = DESCRIBED % self.server.modes.get(table[1].decode(), "repair")
            body = body.replace(room[0], option.encode().ljust(len(room[0])))
            return body.replace(FILLER, b" " * len(FILLER))
        return body

    def pump(self, source, sink, edit):
        with suppress(OSError), source.makefile("rb") as frames:
            while len(head := frames.read(HEADER)) == HEADER:
                body = edit(head[4], frames.read(int.from_bytes(head[5:], "big")))
                sink.sendall(head[:5] + struct.pack(">I", len(body)) + body)
            sink.shutdown(socket.SHUT_RDWR)

    def handle(self):
        with socket.create_connection(self.server.database) as database:
            back = threading.Thread(target=self.pump, args=(database, self.request, self.to_pail))
            back.start()
            self.pump(self.request, database, self.to_database)
            back.join()


@pytest.fixture
def scylla(tmp_path, cluster):
    if len(cluster.session.cluster.metadata.all_hosts()) > 1:
        pytest.skip("pail would find the other nodes, and pass the relay by")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        url = urlsplit(cluster.url)
        relay.database, relay.modes, relay.daemon_threads = (
            (url.hostname, url.port or 9042),
            {},
            True,
        )
        threading.Thread(target=relay.serve_forever).start()
        options = ["--db", f"cql://127.0.0.1:{relay.server_address[1]}"]
        options += ["--control-keyspace", f"{cluster.keyspace}_control"]
        with closing(Database(tmp_path, options, cluster.keyspace, cluster.session)) as db:
            yield SimpleNamespace(db=db, modes=relay.modes)
        relay.shutdown()


def settings(scylla, table, role):
    db = scylla.db
    name = db.backing_tables(table)[role]
    where = f"keyspace_name = '{db.keyspace}' AND table_name = '{name}'"
    row = db.session.execute(f"SELECT gc_grace_seconds FROM system_schema.tables WHERE {where}")
    return scylla.modes.get(name), row.one()[0]


def test_pails_tables_keep_their_tombstones_whatever_the_origin_does(scylla, cassandra):
    db, kept = scylla.db, ("timeout", 864000)
    cassandra.create()  # the control keyspace, which the relay cannot make without tablets
    table = db.adopt([], "--ref-column", "ref", "--yes", rest="WITH gc_grace_seconds = 0")
    origin = table.split(".")[1]
    assert [settings(scylla, table, role) for role in ("data", "refs", "directory")] == [kept] * 3

    for mode, wanted in (("disabled", "disabled"), ("immediate", "timeout")):
        scylla.modes[origin] = mode
        assert not db.run("export", table).stderr
        assert settings(scylla, table, "data")[0] == wanted
    assert settings(scylla, table, "data") == settings(scylla, table, "refs") == kept


def test_tables_that_inherited_repair_mode_are_mended(scylla, cassandra):
    db = scylla.db
    cassandra.create()
    table = db.adopt([], "--ref-column", "ref", "--yes")
    names = [db.backing_tables(table)[role] for role in ("data", "refs")]
    scylla.modes.update(dict.fromkeys(names, "repair"))  # as the first release left them

    db.run("export", table)
    assert [scylla.modes[name] for name in names] == ["timeout"] * 2
