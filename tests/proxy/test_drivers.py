"""Real drivers and tools, which know only the proxy's address.

Each workload in clients/ writes rows 0 to 99 of a tenant, singly and in a batch, and says "ready".
After a line on its input it writes 100 to 199, reads all in pages, prints their ids, and waits.
"""

import csv
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from cassandra.query import SimpleStatement
from support.harness import EVENTS, PATIENCE, in_key_order
from support.proxies import Proxy
from support.samples import skewed_events
from support.servers import ROOT, connect, eventually, java
from support.tools import DSBULK, PROGRAMS, run

pytestmark = pytest.mark.threads

slow = pytest.mark.slow


def build(language, folder):
    """Gives the command that runs the workload."""
    shutil.copytree(ROOT / "tests/clients", folder)
    if language == "java":
        run(folder, "mvn", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=lib")
        return [java(), "-cp", "lib/*", "Workload.java"]
    if language == "go":
        run(folder, "go", "mod", "init", "workload")
        run(folder, "go", "get", "github.com/apache/cassandra-gocql-driver/v2@v2.1.2")
        run(folder, "go", "build", "-mod=mod", "workload.go")
        return ["./workload"]
    if language == "node":
        run(folder, "npm", "install", "--prefix", ".", "cassandra-driver@4.10.0")
        return ["node", "workload.mjs"]
    return [sys.executable, "workload.py"]


def direct_clients(db):
    rows = db.session.execute("SELECT driver_name, address, port FROM system_views.clients")
    return {row for row in rows if row[0] != "pail"}


@pytest.mark.parametrize(
    "language", ["python", *(pytest.param(name, marks=slow) for name in ("java", "go", "node"))]
)
def test_a_driver_stays_on_the_proxy_through_a_restart(cassandra, language):
    db, folder = cassandra, cassandra.folder / "client"
    command, table = build(language, folder), db.create(EVENTS, "--width", "1w")
    (datacenter,) = db.session.execute("SELECT data_center FROM system.local").one()
    before = direct_clients(db)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": folder}

    with (
        Proxy(db) as proxy,
        subprocess.Popen([*command, str(proxy.port), table, datacenter], **pipes) as client,
    ):
        assert client.stdout.readline() == "ready\n"
        assert direct_clients(db) <= before
        proxy.stop()
        proxy.start()
        print(file=client.stdin, flush=True)

        assert client.stdout.readline().split() == list(map(str, range(200)))
        assert direct_clients(db) <= before
        client.communicate("\n", timeout=PATIENCE)
    assert client.returncode == 0
    assert len(db.rows("partitions", table)) == 29


def test_cqlsh_copies_a_table_out_and_in(cassandra):
    db, rows = cassandra, [row | {"note": "n"} for row in skewed_events(1500)]
    source, copy = db.create(), db.create(EVENTS, "--ref-column", "ref")
    db.load(source, rows)

    with Proxy(db) as proxy:

        def cqlsh(script):
            return run(db.folder, PROGRAMS / "cqlsh", "127.0.0.1", proxy.port, "-e", script)

        cqlsh(f"COPY {source} TO 'rows.csv' WITH PAGESIZE = 100")
        proxy.stop()
        proxy.start()
        cqlsh(f"COPY {copy} FROM 'rows.csv'")
        shown = cqlsh(f"DESCRIBE TABLE {copy}; SELECT count(*) FROM {copy}")

    assert "PRIMARY KEY (tenant, at, id)" in shown and " 1500\n" in shown
    assert in_key_order(db.rows("export", copy)) == in_key_order(rows)


@slow
def test_dsbulk_unloads_each_row_once(cassandra):
    db, rows, table = cassandra, skewed_events(5000), cassandra.create()
    db.load(table, rows)
    run(
        db.folder,
        "mvn",
        "--quiet",
        "dependency:copy",
        f"-Dartifact={DSBULK}",
        "-DoutputDirectory=.",
    )
    keyspace, name = table.split(".")

    with Proxy(db) as proxy, Proxy(db):
        where = ("-h", "127.0.0.1", "-port", proxy.port, "-k", keyspace, "-t", name)
        run(
            db.folder,
            java(),
            "-jar",
            next(db.folder.glob("*.jar")),
            "unload",
            *where,
            "-url",
            "out",
        )

    files = (path.read_text().splitlines() for path in (db.folder / "out").iterdir())
    ids = [row["id"] for lines in files for row in csv.DictReader(lines)]
    assert sorted(ids) == sorted(row["id"] for row in rows)


class Application:
    """Writes a row and reads it back with the newest before it, without end. Nothing may fail."""

    def __init__(self, proxy, table):
        self.session, self.table = connect(proxy.url), table
        self.count, self.is_stopping = 0, False

    def execute(self, text, values):
        statement = SimpleStatement(text.replace("{t}", self.table), is_idempotent=True)
        return list(self.session.execute(statement, values))

    def run(self):
        while not self.is_stopping:
            number, tenant = self.count, f"t{self.count % 5}"
            insert = "INSERT INTO {t} (tenant, at, id) VALUES (%s, %s, %s)"
            self.execute(insert, [tenant, number * 10**8, str(number)])
            select = "SELECT id FROM {t} WHERE tenant = %s ORDER BY at DESC LIMIT 20"
            assert self.execute(select, [tenant]) == [(str(n),) for n in range(number, -1, -5)[:20]]
            self.count += 1

    def endure(self, *events):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self.run)
            try:
                for event in (lambda: None, *events):
                    event()
                    goal = self.count + 100
                    eventually(lambda goal=goal: self.count > goal or running.done())
            finally:
                self.is_stopping = True
                running.result()
                self.session.cluster.shutdown()


def test_the_loss_of_one_of_two_proxies_fails_no_request(cassandra):
    db, table = cassandra, cassandra.create()

    with (
        Proxy(db, "--lease", "2s") as first,
        Proxy(db, host="127.0.0.2", port=first.port) as second,
    ):
        application = Application(first, table)

        def has_both():
            return sum(map(bool, application.session.get_pools())) == 2 and all(
                host.is_up for host in application.session.cluster.metadata.all_hosts()
            )

        def restart_first():
            first.start()
            eventually(has_both)

        eventually(has_both)
        application.endure(first.kill, restart_first, second.stop)
    db.run("width", table, "--tenant", "b", "1d", "--yes")  # takes the dead one off the roster


@slow
def test_a_fourth_database_node_joins_under_load(three_nodes, servers):
    db = three_nodes
    table = db.create(EVENTS, "--replication", 3)

    with Proxy(db) as proxy:
        application = Application(proxy, table)
        application.endure(lambda: servers.script("start-node", 4), lambda: servers.await_up(4))
        assert proxy.wire().rows("SELECT * FROM system.peers_v2") == []

    assert len(db.rows("export", table)) == application.count
