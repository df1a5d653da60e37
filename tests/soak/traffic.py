"""Applications that write, delete and read, and an operator who keeps moving their table."""

import random
import time
from collections import Counter, deque

from soak.doors import Unanswered, iso
from soak.history import EXPIRING, KEY_ONLY, TTL_SECONDS, Read, reference_of

TENANTS = ["hot"] * 5 + ["warm"] * 2 + ["small-1", "small-2", "small-3"]
DAY = 86_400_000
PAST_DAYS = 400
END_OF_TIME = 4_000_000_000_000
EVERYTHING = 10_000_000
QUEUE_LENGTH = 2000


def now():
    return time.time_ns() // 1_000_000


class Application:
    def __init__(self, name, door, history, findings):
        self.name, self.door, self.history, self.findings = name, door, history, findings
        self.chance = random.Random(name)
        self.counts = Counter()
        self.queue = deque(maxlen=QUEUE_LENGTH)  # of acknowledged writes, to send again

    def pick_time(self):
        """Mostly the present; also late, and a little early."""
        lateness = self.chance.choices([3000, PAST_DAYS * DAY, -DAY], [60, 38, 2])[0]
        return now() - int(self.chance.random() * lateness)

    def change(self, changes, send):
        try:
            send()
        except Unanswered:
            self.history.end(changes, is_acknowledged=False)
            raise
        self.history.end(changes, is_acknowledged=True)
        self.counts["changes"] += len(changes)

    def write(self, tenant, count=None):
        keys = {(self.pick_time(), self.chance.choice("abc")) for _ in range(count or 1)}
        if count is None and self.chance.random() < 0.3:
            keys.add(self.history.known_key(tenant, self.chance))
        rows = [(key, reference_of(key), f"{self.chance.getrandbits(64):x}") for key in keys]
        changes = [self.history.begin(tenant, key, note) for key, _, note in rows]
        if not self.door.speaks_cql:
            self.change(changes, lambda: self.door.write(tenant, rows))
            return
        timestamp = time.time_ns() // 1000
        self.change(changes, lambda: self.door.write(tenant, rows, timestamp))
        self.queue.append((tenant, rows, timestamp))

    def replay(self, _):
        """It must change nothing, so it is no part of the history."""
        if self.queue:
            tenant, rows, timestamp = self.chance.choice(self.queue)
            self.door.write(tenant, rows, timestamp)
            self.counts["replays"] += 1
            at = rows[0][0][0]
            self.check(Read(tenant, at, at + 1, 50))

    def write_expiring(self, tenant):
        key = (self.pick_time(), self.chance.choice([EXPIRING, KEY_ONLY]))
        note = KEY_ONLY if key[1] == KEY_ONLY else "expires"
        change = self.history.begin(tenant, key, note)
        rows = [(key, reference_of(key), note)]
        try:
            self.change([change], lambda: self.door.write(tenant, rows, ttl=TTL_SECONDS))
            self.counts["with a TTL"] += 1
        finally:
            self.history.expire(tenant, key, change)

    def write_batch(self, tenant):
        self.write(tenant, self.chance.randrange(2, 12))

    def delete_row(self, tenant):
        key = self.history.known_key(tenant, self.chance)
        if self.queue and self.chance.random() < 0.7:
            tenant, ((key, *_), *_), _ = self.chance.choice(self.queue)
        change = self.history.begin(tenant, key, None)
        self.change([change], lambda: self.door.delete_row(tenant, key))

    def delete_range(self, tenant):
        start = self.pick_time() - 1000
        end = start + (2 * DAY if start < now() - 3 * DAY else 2000)
        change = self.history.begin_range_delete(tenant, start, end)
        self.change([change], lambda: self.door.delete_range(tenant, start, end))

    def check(self, read):
        began = self.history.clock()
        rows = self.door.read(read)
        for fault in self.history.faults(read, began, rows):
            self.findings.add(f"{self.name}: {read}: {fault}")
        self.counts.update(reads=1, rows=len(rows))

    def read_latest(self, tenant):
        self.check(Read(tenant, 0, END_OF_TIME, 50, newest_first=True))

    def read_range(self, tenant):
        middle, reach = self.pick_time(), self.chance.choice([60_000, 20 * DAY])
        self.check(Read(tenant, middle - reach, middle + reach, 200, self.chance.random() < 0.5))

    def find(self, tenant):
        reference = reference_of(self.history.known_key(tenant, self.chance))
        self.check(Read(tenant, 0, END_OF_TIME, 30, reference=reference))

    def read_all(self):
        for tenant in sorted(set(TENANTS)):
            self.check(Read(tenant, 0, END_OF_TIME, EVERYTHING))

    def step(self):
        weights = {self.write: 50, self.write_batch: 8, self.delete_range: 0.5, self.find: 3}
        weights |= {self.read_latest: 12, self.read_range: 12}
        if self.door.speaks_cql:
            weights |= {self.delete_row: 8, self.replay: 6, self.write_expiring: 4}
        (act,) = self.chance.choices(list(weights), list(weights.values()))
        try:
            act(self.chance.choice(TENANTS))
        except Unanswered as cause:
            self.counts["unanswered"] += 1
            self.findings.note(self.name, act.__name__, cause)
            time.sleep(0.5)


class Operator:
    """Kills some of their commands. The servers take those moves up."""

    def __init__(self, store, vault, findings):
        self.store, self.vault, self.findings = store, vault, findings
        self.name = f"operator of {store.name}"
        self.chance = random.Random(self.name)
        self.counts = Counter()

    def pick_command(self):
        chance, table = self.chance, self.store.table
        tenant = [table, "--tenant", chance.choice(TENANTS)]
        start = now() - chance.randrange(100, PAST_DAYS) * DAY
        since, until = ["--from", iso(start)], iso(start + 60 * DAY)
        cut = [chance.choice(["1d", "1w", "1mo"]), "--shards", chance.choice([1, 1, 3]), "--unpin"]
        commands = [
            ["width", *tenant, *cut, *since, "--to", until, "--keep", "20s"],
            ["split", *tenant, "--bucket", iso(start)[:7], "--strategy", "hash", "--shards", 2],
            ["archive", *tenant, *since, "--before", until, "--into", self.vault],
            ["restore", *tenant],
        ]
        if self.store.name == "cluster":
            commands.append(["migrate", *tenant])
        moves = self.store.rows("moves", table)
        for move in [move for move in moves if move["phase"] in ("copying", "completed")][:3]:
            commands.append(["move", move["id"], chance.choice(["close", "reclaim", "rollback"])])
        return chance.choice(commands)

    def step(self):
        words = ["moves"]
        try:
            words = self.pick_command()
            self.store.run(*words, "--yes", seconds=self.chance.choice([0.3, 2, 40, 40]))
            self.counts[words[2] if words[0] == "move" else words[0]] += 1
        except Unanswered as cause:
            self.counts["killed or refused"] += 1
            self.findings.note(self.name, words, cause)
