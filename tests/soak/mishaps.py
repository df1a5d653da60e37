"""What goes wrong. Each mishap mends itself before it returns."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

from soak.world import DISK, FOLDER, cassandra, links_cut

NODES = ["node1", "node2", "node3"]


class Mishaps:
    """Strikes with each of its kinds in turn, in a shuffled order."""

    def __init__(self, name, findings):
        self.name, self.findings = name, findings
        self.chance = random.Random(name)
        self.counts = Counter()
        self.due = []

    def linger(self):
        """Sometimes for less than a lease, and sometimes for several."""
        time.sleep(self.chance.uniform(2, 16))

    def freeze(self, send_signal):
        send_signal(signal.SIGSTOP)
        self.linger()
        send_signal(signal.SIGCONT)

    def step(self):
        self.due = self.due or self.chance.sample(self.kinds(), len(self.kinds()))
        strike = self.due.pop()
        if strike in self.kinds():
            self.findings.note(self.name, strike.__name__, "begins")
            strike()
            self.findings.note(self.name, strike.__name__, "has ended")
            self.counts[strike.__name__] += 1


class DatabaseMishaps(Mishaps):
    def kinds(self):
        return [self.kill_node, self.freeze_node, self.cut_node, self.cut_proxy, self.cut_one_link]

    def kill_node(self):
        number = self.chance.randint(1, len(NODES))
        cassandra("kill", number)
        cassandra("start-node", number)

    def freeze_node(self):
        process = int((FOLDER / "cassandra" / self.chance.choice(NODES) / "pid").read_text())
        self.freeze(lambda number: os.kill(process, number))

    def cut_node(self):
        node, *others = self.chance.sample(NODES, len(NODES))
        with links_cut(node, others):
            self.linger()

    def cut_proxy(self):
        with links_cut(self.chance.choice(["proxy1", "proxy2"]), NODES):
            self.linger()

    def cut_one_link(self):
        with links_cut(self.chance.choice(NODES), ["proxy1", "proxy2"]):
            self.linger()


class ServerMishaps(Mishaps):
    """While `spares_lives` holds, the servers run on, so that their growth can be measured."""

    def __init__(self, name, findings, servers, spares_lives):
        super().__init__(name, findings)
        self.servers, self.spares_lives = servers, spares_lives

    def kinds(self):
        endings = [] if self.spares_lives() else [self.kill_server, self.restart_in_turn]
        return [self.freeze_server, *endings]

    def freeze_server(self):
        self.freeze(self.chance.choice(self.servers).send_signal)

    def kill_server(self):
        server = self.chance.choice(self.servers)
        server.kill()
        server.start()

    def restart_in_turn(self):
        for server in self.servers:
            server.stop()
            server.start()


class EmbeddedMishaps(ServerMishaps):
    def kinds(self):
        return [self.fill_disk, *super().kinds()]

    def fill_disk(self):
        with open(DISK / "ballast", "wb", buffering=0) as ballast, suppress(OSError):
            while True:
                ballast.write(bytes(1 << 20))
        self.linger()
        (DISK / "ballast").unlink()
