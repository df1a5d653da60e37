"""Works the published placement vectors out from docs/reference/formats.md, with no pail."""

import json
import re
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import xxhash
from support.servers import ROOT

VECTORS = json.loads((ROOT / "docs/reference/placement-vectors.json").read_text())
EPOCH = datetime(1970, 1, 1)


def millis(moment):
    return (moment - EPOCH) // timedelta(milliseconds=1)


def bucket(time, width):
    moment = datetime.fromisoformat(time.removesuffix("Z"))
    day = datetime(moment.year, moment.month, moment.day)
    count, unit = re.fullmatch(r"(\d+)(\D+)", width).groups()
    if unit == "y":
        start, end, label = day.replace(month=1, day=1), datetime(day.year + 1, 1, 1), "%Y"
    elif unit == "mo":
        start, label = day.replace(day=1), "%Y-%m"
        end = (start + timedelta(days=31)).replace(day=1)
    elif unit == "w":
        start, label = day - timedelta(days=day.weekday()), "%G-W%V"
        end = start + timedelta(days=7)
    else:
        length = int(count) * timedelta(minutes={"d": 1440, "h": 60, "m": 1}[unit])
        start = moment - (moment - day) % length
        end, label = start + length, "%Y-%m-%d" + {"d": "", "h": "T%H", "m": "T%H:%M"}[unit]
    return {
        "time": time,
        "millis": millis(moment),
        "width": width,
        "bucket": start.strftime(label),
        "from": millis(start),
        "to": millis(end),
    }


def inverted(data):
    return bytes(byte ^ 0xFF for byte in data)


def biased(number, size):
    return (number + (1 << 8 * size - 1)).to_bytes(size, "big")


def decimal_key(number):
    if not number:
        return b"\2"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    rest = biased(number.adjusted() + 1, 8) + digits.encode() + b"\0"
    return b"\1" + inverted(rest) if number < 0 else b"\3" + rest


def value_key(kind, text):
    if kind == "timestamp":
        return biased(millis(datetime.fromisoformat(text.removesuffix("Z"))), 8)
    if kind == "date":
        return biased((datetime.fromisoformat(text) - EPOCH).days, 4)
    if kind in ("int", "bigint"):
        return biased(int(text), 4 if kind == "int" else 8)
    if kind == "timeuuid":
        value = uuid.UUID(text)
        tail = bytes(byte ^ 0x80 for byte in value.bytes[8:])
        return (1 << 60 | value.time).to_bytes(8, "big") + tail
    if kind == "decimal":
        return decimal_key(Decimal(text))
    data = text.encode() if kind == "text" else bytes.fromhex(text[2:])
    return data.replace(b"\0", b"\0\1") + b"\0\0"


def shard(key, shards):
    sort_key = b""
    for column in key:
        part = b"\3" + value_key(column["type"], column["value"]) if column["value"] else b"\2"
        sort_key += inverted(part) if column["order"] == "desc" else part
    chosen = xxhash.xxh3_64_intdigest(sort_key) % shards
    return {"key": key, "sort_key": sort_key.hex(), "shards": shards, "shard": chosen}


def test_buckets_follow_the_calendar():
    published = VECTORS["buckets"]
    assert published and published == [bucket(one["time"], one["width"]) for one in published]


def test_shards_follow_the_documented_sort_key():
    published = VECTORS["shards"]
    assert published and published == [shard(one["key"], one["shards"]) for one in published]
