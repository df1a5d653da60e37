"""Mixed traffic at every door of both stores, while things break. `run` starts it."""

import json
import shutil
import sys
import threading
import time
import traceback
from collections import Counter
from statistics import median

from support.harness import EVENTS
from support.servers import eventually
from support.wire import Wire

from soak import world
from soak.doors import TOKEN, CommandDoor, CqlDoor, HttpDoor, Unanswered
from soak.history import TTL_SECONDS, History
from soak.mishaps import NODES, DatabaseMishaps, EmbeddedMishaps, ServerMishaps
from soak.traffic import TENANTS, Application, Operator
from soak.world import DISK, FOLDER, RELEASED, SANITIZED, Server, Store, address_of

TABLE_OPTIONS = ("--ref-column", "ref", "--target-rows", 1500)
AT_REST = ("completed", "retained", "reclaimed", "rolled_back")

# The part of the run in which no server is ended, and how much one may grow in it.
WATCHED_FROM, WATCHED_UNTIL = 0.25, 0.8
SPARE_MEGABYTES, SPARE_DESCRIPTORS = 8, 8


class Findings:
    def __init__(self):
        self.faults = []
        self.log = (FOLDER / "events.log").open("w", buffering=1)

    def note(self, who, act, what):
        moment = f"{time.strftime('%T', time.gmtime())} {time.monotonic():.3f}"
        self.log.write(f"{moment} {who}: {act}: {str(what).strip()}\n")

    def add(self, fault):
        self.note("checker", "FAULT", fault)
        self.faults.append(fault)


class Soak:
    def __init__(self, seconds):
        self.seconds, self.began = seconds, None
        self.findings = Findings()
        self.histories = {}  # of each store
        self.servers, self.applications = [], []
        self.pauses = {}  # of each actor, between its steps
        self.tokens = FOLDER / "tokens.jsonl"
        self.tokens.write_text(json.dumps({"name": "soak", "role": "admin", "token": TOKEN}) + "\n")

    def progress(self):
        return (time.monotonic() - self.began) / self.seconds

    def spares_lives(self):
        return WATCHED_FROM - 0.05 < self.progress() < WATCHED_UNTIL

    def fill(self, door, history):
        first = Application("the past", door, history, self.findings)
        for tenant in TENANTS * 25:
            first.write(tenant, 21)

    def add_application(self, name, door, history, pause):
        self.applications.append(Application(name, door, history, self.findings))
        self.pauses[self.applications[-1]] = pause

    def add_store(self, store, history, servers, mishaps):
        self.histories[store] = history
        self.servers += servers
        self.add_application(f"commands on {store.name}", CommandDoor(store), history, 1)
        self.pauses[Operator(store, FOLDER / f"vault-{store.name}", self.findings)] = 4
        self.pauses[
            mishaps(f"servers of {store.name}", self.findings, servers, self.spares_lives)
        ] = 30

    def set_up_cluster(self):
        url = world.cassandra("start", 3, "--subnet", world.SUBNET).strip()
        store = Store("cluster", f"{url},{address_of('node2')},{address_of('node3')}", "app.events")
        replication = "{'class': 'NetworkTopologyStrategy', 'replication_factor': 3}"
        direct, history, servers = Wire(url), History(), []
        direct.query(f"CREATE KEYSPACE app WITH replication = {replication}").ok()
        direct.query(f"CREATE TABLE {store.table} ({EVENTS})").ok()
        for node in NODES:
            wire = Wire(f"cql://{address_of(node)}")
            eventually(lambda wire=wire: wire.query(f"SELECT * FROM {store.table}").error is None)
        store.run("adopt", store.table, *TABLE_OPTIONS, seconds=300)
        store.run("set", store.table, "--key-ttl", f"{TTL_SECONDS}s")
        self.fill(CqlDoor(url, store.table), history)

        for host, program in {"proxy1": RELEASED, "proxy2": SANITIZED}.items():
            cql, http = f"{address_of(host)}:9043", f"{address_of(host)}:8080"
            doors = ("--cql", cql, "--http", http, "--tokens", self.tokens)
            servers.append(Server(host, program, store, *doors))
            for number in (1, 2):
                door = CqlDoor(f"cql://{cql}", store.table)
                self.add_application(f"CQL {number} at {host}", door, history, 0.04)
            self.add_application(f"HTTP at {host}", HttpDoor(http, store.table), history, 0.1)
        self.add_store(store, history, servers, ServerMishaps)
        self.pauses[DatabaseMishaps("database", self.findings)] = 30

    def set_up_sqlite(self):
        store, history, servers = Store("SQLite", DISK / "pail.db", "events"), History(), []
        store.run("create", "-", *TABLE_OPTIONS, stdin=f"CREATE TABLE events ({EVENTS})")
        self.fill(CommandDoor(store), history)

        for number, program in enumerate([RELEASED, SANITIZED], 1):
            name, http = f"embedded{number}", f"127.0.0.1:808{number}"
            servers.append(Server(name, program, store, "--http", http, "--tokens", self.tokens))
            self.add_application(f"HTTP at {name}", HttpDoor(http, store.table), history, 0.05)
        self.add_store(store, history, servers, EmbeddedMishaps)

    def keep_acting(self, actor):
        try:
            while self.progress() < 1:
                actor.step()
                time.sleep(self.pauses[actor] * actor.chance.uniform(0.5, 1.5))
        except Exception:
            self.findings.add(f"{actor.name}: {traceback.format_exc()}")

    def watch_growth(self):
        """Of the released builds: AddressSanitizer holds freed memory back."""
        samples = {server: [] for server in self.servers if server.program == RELEASED}
        time.sleep(WATCHED_FROM * self.seconds)
        while self.progress() < WATCHED_UNTIL:
            for server, usages in samples.items():
                usages.append(server.usage())
            time.sleep(1)

        for server, usages in samples.items():
            third = len(usages) // 3
            for index, unit in enumerate(["MB", "descriptors"]):
                values = [usage[index] for usage in usages]
                first, last = median(values[:third]), median(values[-third:])
                course = " ".join(f"{value:.0f}" for value in values[:: len(values) // 12 + 1])
                print(f"{server.name}, {unit}: {course}", flush=True)
                if last > first + (SPARE_MEGABYTES, SPARE_DESCRIPTORS)[index]:
                    self.findings.add(f"{server.name} grows from {first} to {last} {unit}")

    def act(self):
        self.began = time.monotonic()
        threads = [
            threading.Thread(target=self.keep_acting, args=[actor], daemon=True)
            for actor in self.pauses
        ]
        for thread in threads:
            thread.start()
        self.watch_growth()
        for thread in threads:
            thread.join()
        for actor in self.pauses:
            print(f"{actor.name}: {dict(actor.counts)}", flush=True)

    def settle(self, store):
        def moves_at_rest():
            try:
                moves = store.rows("moves")
            except Unanswered:
                return None
            return all(move["phase"] in AT_REST for move in moves) and moves

        moves = eventually(moves_at_rest, seconds=300, pause=2)
        print(f"moves on {store.name}: {dict(Counter(move['kind'] for move in moves))}")
        decisions = store.rows("decisions", store.table)
        assert any(decision["standing"] == "done" for decision in decisions), "no autopilot acted"

    def verify(self, store):
        """No write that failed half way may be left for the operator, nor stop a reclaim."""
        print(store.run("verify", store.table, seconds=600).strip())
        for move in store.rows("moves"):
            if move["phase"] in ("completed", "retained"):
                store.run("move", move["id"], "reclaim", "--yes", seconds=300)

    def conclude(self):
        """With everything mended, nothing may fail any more."""
        for store, history in self.histories.items():
            self.settle(store)
            Application(
                "before the reclaims", CommandDoor(store), history, self.findings
            ).read_all()
            self.verify(store)
        for application in self.applications:
            counts = application.counts
            assert counts["changes"] + counts["reads"] > counts["unanswered"], application.name
            application.write("hot")
            application.read_all()
        for server in self.servers:
            server.stop()


def main(minutes):
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    world.make_hosts()
    world.make_disk()

    soak = Soak(60 * float(minutes))
    soak.set_up_sqlite()
    soak.set_up_cluster()
    try:
        soak.act()
        soak.conclude()
    finally:
        print(*soak.findings.faults[:20], sep="\n")
        print(f"{len(soak.findings.faults)} faults; the logs are in {FOLDER}")
    sys.exit(bool(soak.findings.faults))


main(*sys.argv[1:])
