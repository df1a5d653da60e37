"""What was done to one table, and whether a read could have come of it.

An acknowledged write is seen, and an acknowledged delete stays: a read may show a change only if no
acknowledged change of that key lies wholly between the two. Rows come once, and in order.
"""

import bisect
import math
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

# How long after its client has given up a change may still be on its way, in a frozen server.
GRACE_SECONDS = 90
REFERENCE_COUNT = 400

# Rows with these ids are written once, with a TTL. The second kind is only a key.
EXPIRING, KEY_ONLY = "t", "k"
TTL_SECONDS = 45


def reference_of(key):
    return f"ref-{key[0] % REFERENCE_COUNT}"


@dataclass
class Change:
    """A note of None is a delete."""

    note: str | None
    began: float
    ended: float = math.inf
    is_acknowledged: bool = False


@dataclass
class Read:
    """Of the times in [start, end). A key is (time, id)."""

    tenant: str
    start: int
    end: int
    limit: int
    newest_first: bool = False
    reference: str | None = None


@dataclass
class Tenant:
    keys: list = field(default_factory=list)
    changes: dict = field(default_factory=lambda: defaultdict(list))
    range_deletes: list = field(default_factory=list)


def possible_notes(changes, began, ended):
    changes = [change for change in changes if change.began <= ended]
    settled = (change for change in changes if change.is_acknowledged and change.ended < began)
    horizon = max((change.began for change in settled), default=-math.inf)
    notes = {change.note for change in changes if change.ended >= horizon}
    return notes | {None} if horizon == -math.inf else notes


class History:
    def __init__(self, clock=time.monotonic):
        self.clock = clock
        self.lock = threading.Lock()
        self.tenants = defaultdict(Tenant)

    def begin(self, name, key, note):
        with self.lock:
            tenant, change = self.tenants[name], Change(note, self.clock())
            if key not in tenant.changes:
                bisect.insort(tenant.keys, key)
            tenant.changes[key].append(change)
        return change

    def begin_range_delete(self, name, start, end):
        with self.lock:
            change = Change(None, self.clock())
            self.tenants[name].range_deletes.append((start, end, change))
        return change

    def end(self, changes, is_acknowledged):
        with self.lock:
            for change in changes:
                change.ended = self.clock() + (0 if is_acknowledged else GRACE_SECONDS)
                change.is_acknowledged = is_acknowledged

    def expire(self, name, key, write):
        """A copy may live longer: of a key in the origin, by another TTL."""
        with self.lock:
            earliest, latest = write.began + TTL_SECONDS - 2, write.ended + 3 * TTL_SECONDS
            self.tenants[name].changes[key].append(Change(None, earliest, latest, True))

    def known_key(self, name, chance):
        with self.lock:
            while (key := chance.choice(self.tenants[name].keys))[1] in (EXPIRING, KEY_ONLY):
                pass
            return key

    def covered_keys(self, read, rows):
        keys = self.tenants[read.tenant].keys
        low, high = (bisect.bisect_left(keys, (bound,)) for bound in (read.start, read.end))
        if len(rows) == read.limit and read.newest_first:
            low = max(low, bisect.bisect_left(keys, rows[-1][0]))
        elif len(rows) == read.limit:
            high = min(high, bisect.bisect_right(keys, rows[-1][0]))
        return [
            key
            for key in keys[low:high]
            if read.reference is None
            or (read.reference == reference_of(key) and key[1] != KEY_ONLY)
        ]

    def faults(self, read, began, rows):
        """The rows are (key, reference, note), and their read has just ended."""
        found = []
        notes = {key: note for key, _, note in rows}
        if [row[0] for row in rows] != sorted(notes, reverse=read.newest_first):
            found.append("rows are repeated or out of order")
        if len(rows) > read.limit:
            found.append("more rows than the limit")
        found += [f"{row} is torn" for row in rows if row[1] != reference_of(row[0]) or not row[2]]

        with self.lock:
            tenant, keys = self.tenants[read.tenant], self.covered_keys(read, rows)
            found += [f"{key} was not asked for, or never written" for key in notes.keys() - keys]
            ranges = [
                (start, end, change)
                for start, end, change in tenant.range_deletes
                if keys and start <= keys[-1][0] and end > keys[0][0]
            ]
            for key in keys:
                deletes = [change for start, end, change in ranges if start <= key[0] < end]
                changes = tenant.changes[key] + deletes
                if notes.get(key) not in possible_notes(changes, began, self.clock()):
                    what = f"shows {notes[key]}" if key in notes else "is lost"
                    found.append(f"{key} {what} at {began:.3f}, after {changes}")
        return found
