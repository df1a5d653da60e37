"""A plain table as a sorted list, and the kinds of key that the model test draws from."""

import struct
import uuid
from dataclasses import dataclass
from decimal import Decimal

DAY = 86400_000
TICKS_BEFORE_1970 = 122192928000000000
SNOWFLAKE_EPOCH = 1420070400000


def signed(number, size):
    return number.to_bytes(size, "big", signed=True)


def integer_of(cell):
    return int.from_bytes(cell, "big", signed=True)


def varint(number):
    return signed(number, number.bit_length() // 8 + 1)


def timeuuid(millis, chance):
    ticks = millis * 10000 + TICKS_BEFORE_1970 + chance.choice([0, 1, 9999])
    halves = struct.pack(">IHH", ticks & 0xFFFFFFFF, ticks >> 32 & 0xFFFF, ticks >> 48 | 0x1000)
    return halves + bytes([chance.choice([0x00, 0x7F, 0x80, 0xFF])]) * 8


def timeuuid_order(cell):
    ticks = int.from_bytes(cell[6:8] + cell[4:6] + cell[:4], "big")
    return ticks, struct.unpack("8b", cell[8:])


def decimal_order(cell):
    return Decimal(integer_of(cell[4:])).scaleb(-integer_of(cell[:4]))


@dataclass
class TimeKind:
    cql: str
    options: tuple
    at: object  # a cell for some milliseconds
    order: object
    extremes: list


TIME_KINDS = {
    "timestamp": TimeKind(
        "timestamp",
        (),
        lambda millis, _: signed(millis, 8),
        integer_of,
        [signed(-(2**63), 8), signed(2**63 - 1, 8), signed(2**63 - 2, 8), signed(-1, 8)],
    ),
    "timeuuid": TimeKind(
        "timeuuid",
        (),
        timeuuid,
        timeuuid_order,
        [
            uuid.UUID("00000000-0000-1000-8080-808080808080").bytes,
            uuid.UUID("ffffffff-ffff-1fff-7f7f-7f7f7f7f7f7f").bytes,
        ],
    ),
    "date": TimeKind(
        "date",
        (),
        lambda millis, _: (millis // DAY + 2**31).to_bytes(4, "big"),
        bytes,
        [bytes(4), b"\xff" * 4],
    ),
    "snowflake": TimeKind(
        "bigint",
        ("--time-unit", "ms", "--time-epoch", "2015-01-01", "--time-shift", "22"),
        lambda millis, chance: signed((millis - SNOWFLAKE_EPOCH << 22) + chance.randrange(2), 8),
        integer_of,
        [signed(-(2**63), 8), signed(2**63 - 1, 8)],
    ),
    "seconds": TimeKind(
        "int",
        ("--time-unit", "s"),
        lambda millis, _: signed(millis // 1000, 4),
        integer_of,
        [signed(-(2**31), 4), signed(2**31 - 1, 4)],
    ),
    "varint": TimeKind(
        "varint",
        ("--time-unit", "us", "--time-divisor", "1000"),
        lambda millis, chance: varint(millis * 10**6 + chance.choice([0, 999, 999999])),
        integer_of,
        [varint(-(2**200)), varint(2**200), varint(2**126), varint(-(2**100))],
    ),
}

# Further clustering columns: some cells of each type, and what they sort by.
KEY_KINDS = {
    "int": ([signed(number, 4) for number in (-(2**31), -1, 0, 1, 256)], integer_of),
    "text": ([b"", b"a", b"a\0", b"a\0b", b"ab", "é".encode()], bytes),
    "blob": ([b"", b"\0", b"\0\0", b"\xff", b"\xff\xff"], bytes),
    "decimal": (
        [signed(scale, 4) + varint(n) for scale, n in [(1, -15), (0, -1), (3, 0), (2, 5), (-2, 1)]],
        decimal_order,
    ),
}


class Descending:
    def __init__(self, value):
        self.value = value

    def __eq__(self, other):
        return self.value == other.value

    def __lt__(self, other):
        return other.value < self.value


class SortedList:
    """Keeps every write and delete, and works out the live rows when asked."""

    def __init__(self, orders, descending):
        self.orders = orders
        self.descending = descending
        self.writes = {}
        self.deletes = {}

    def position(self, prefix):
        ordered = zip(prefix, self.orders, self.descending, strict=False)
        return [Descending(order(cell)) if down else order(cell) for cell, order, down in ordered]

    def is_past(self, key, bound):
        prefix, after = bound
        ours, theirs = self.position(key[: len(prefix)]), self.position(prefix)
        return not after if ours == theirs else theirs < ours

    def within(self, key, start, end):
        return (not start or self.is_past(key, start)) and not (end and self.is_past(key, end))

    def write(self, tenant, cells, timestamp):
        count = len(self.orders)
        row = self.writes.setdefault(tenant, {}).setdefault(tuple(cells[:count]), [])
        row.append((timestamp, cells[count:]))

    def delete(self, tenant, start, end, timestamp):
        self.deletes.setdefault(tenant, []).append((start, end, timestamp))

    def rows(self, tenant):
        live = []
        for key, writes in self.writes.get(tenant, {}).items():
            deletes = self.deletes.get(tenant, [])
            hidden = max((at for *range, at in deletes if self.within(key, *range)), default=-1)
            if writes := [(at, cells) for at, cells in writes if at > hidden]:
                live.append((*key, *(newest(writes, index) for index in range(len(writes[0][1])))))
        return sorted(live, key=self.position)


def newest(writes, index):
    """On a tie of write times a null wins, and then the larger value."""
    cells = [(at, row[index] is None, row[index]) for at, row in writes if row[index] is not False]
    return max(cells)[2] if cells else None
