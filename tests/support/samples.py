"""Rows for the tests, and their cells as the table driver takes them."""

import random
from datetime import datetime, timedelta, timezone

START = datetime(2024, 1, 1, tzinfo=timezone.utc)


def iso(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def event(tenant, at, id, ref=None, note=None):
    return {"tenant": tenant, "at": at, "id": id, "ref": ref, "note": note}


def skewed_events(count, seed=1):
    """Out of time order. `big` has half of them in ten days; the rest share a year."""
    chance = random.Random(seed)
    rows = []
    for number in range(count):
        big = number % 2 == 0
        at = START + timedelta(seconds=chance.randrange((10 if big else 366) * 86400))
        tenant = "big" if big else f"small-{chance.randrange(20):02}"
        note = None if number % 5 == 0 else f"note {number}"
        rows.append(event(tenant, iso(at), f"{number:06}", f"ref-{number % 97}", note))
    return rows


def millis(text):
    return int(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp() * 1000)


def bigint(number):
    return number.to_bytes(8, "big", signed=True)


def write_of(row, **settings):
    """A row of the usual table, as one entry of the driver's `write`."""
    texts = [row[name] and row[name].encode() for name in ("id", "ref", "note")]
    cells = [bigint(millis(row["at"])), *texts]
    return {"tenant": [row["tenant"].encode()], "cells": cells, **settings}
