"""The three ways into a table. Rows are ((time, id), reference, note), times in milliseconds."""

import http.client
import json
import time
from contextlib import closing
from datetime import datetime, timedelta, timezone
from urllib.parse import urlencode

from support.harness import to_jsonl
from support.wire import INVALID, LOGGED, PROTOCOL, SYNTAX, UNLOGGED, UNSET, Wire, integer

from soak.history import KEY_ONLY, reference_of

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
MILLISECOND = timedelta(milliseconds=1)
PAGE_ROWS = 70
TOKEN = "soak-token-of-no-worth-outside"


class Unanswered(Exception):
    """As is to be expected while things break. Any other exception is a fault."""


def iso(millis):
    return (EPOCH + millis * MILLISECOND).isoformat(timespec="milliseconds")


def millis_of(text):
    return (datetime.fromisoformat(text.replace("Z", "+00:00")) - EPOCH) // MILLISECOND


def event_of(tenant, row):
    (at, id), reference, note = row
    return {"tenant": tenant, "at": iso(at), "id": id, "ref": reference, "note": note}


def as_written(key, reference, note):
    """A row that is only a key has the note KEY_ONLY in the history."""
    is_bare = key[1] == KEY_ONLY and reference is None and note is None
    return (key, reference_of(key), KEY_ONLY) if is_bare else (key, reference, note)


def row_of(event):
    return as_written((millis_of(event["at"]), event["id"]), event["ref"], event["note"])


class CqlDoor:
    speaks_cql = True

    def __init__(self, url, table):
        self.url, self.table, self.wire = url, table, None

    def call(self, method, *arguments, timestamp=None, **settings):
        try:
            self.wire = self.wire or Wire(self.url)
            timestamp = timestamp or time.time_ns() // 1000
            answer = method(self.wire, *arguments, timestamp=timestamp, **settings)
        except OSError as error:
            if self.wire:
                self.wire.close()
            self.wire = None
            raise Unanswered(type(error).__name__) from error
        if answer.error is not None and "has deleted its source" not in answer.message:
            assert answer.error not in (INVALID, SYNTAX, PROTOCOL), answer.message
        if answer.error is not None:
            raise Unanswered(answer.message)
        return answer

    def write(self, tenant, rows, timestamp=None, ttl=0):
        text = (
            f"INSERT INTO {self.table} (tenant, at, id, ref, note) VALUES (?, ?, ?, ?, ?)"
            f" USING TTL {ttl}"
        )
        statements = [
            (text, [tenant, integer(at, 8), id, *([UNSET] * 2 if id == KEY_ONLY else rest)])
            for (at, id), *rest in rows
        ]
        if len(rows) == 1:
            self.call(Wire.execute, *statements[0], timestamp=timestamp)
        else:
            kind = LOGGED if len(rows) % 2 else UNLOGGED
            self.call(Wire.batch, kind, statements, timestamp=timestamp)

    def delete_row(self, tenant, key):
        text = f"DELETE FROM {self.table} WHERE tenant = ? AND at = ? AND id = ?"
        self.call(Wire.execute, text, [tenant, integer(key[0], 8), key[1]])

    def delete_range(self, tenant, start, end):
        text = f"DELETE FROM {self.table} WHERE tenant = ? AND at >= ? AND at < ?"
        self.call(Wire.execute, text, [tenant, integer(start, 8), integer(end, 8)])

    def read(self, read):
        text = f"SELECT at, id, ref, note FROM {self.table} WHERE tenant = ? AND "
        if read.reference:
            text += "ref = ? LIMIT ? ALLOW FILTERING"
            values = [read.tenant, read.reference, read.limit]
        else:
            order = "DESC" if read.newest_first else "ASC"
            text += f"at >= ? AND at < ? ORDER BY at {order} LIMIT ?"
            values = [read.tenant, integer(read.start, 8), integer(read.end, 8), read.limit]

        rows, state = [], None
        while True:
            answer = self.call(Wire.execute, text, values, page=PAGE_ROWS, state=state)
            for at, *texts in answer.rows:
                id, reference, note = (text and text.decode() for text in texts)
                key = (int.from_bytes(at, "big", signed=True), id)
                rows.append(as_written(key, reference, note))
            if (state := answer.state) is None:
                return rows


class HttpDoor:
    speaks_cql = False

    def __init__(self, address, table):
        self.address, self.table = address, table

    def call(self, method, body=None, **query):
        given = {name.rstrip("_"): value for name, value in query.items() if value is not None}
        target = f"/v1/tables/{self.table}/events?{urlencode(given)}"
        try:
            with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
                connection.request(method, target, body, {"Authorization": f"Bearer {TOKEN}"})
                response = connection.getresponse()
                answer = json.loads(response.read())
        except (OSError, http.client.HTTPException) as error:
            raise Unanswered(type(error).__name__) from error
        if response.status in (409, 500, 503):
            raise Unanswered(answer["detail"])
        assert response.status == 200, answer
        return answer

    def write(self, tenant, rows):
        self.call("POST", to_jsonl(event_of(tenant, row) for row in rows))

    def delete_range(self, tenant, start, end):
        self.call("DELETE", tenant=tenant, from_=iso(start), to=iso(end))

    def read(self, read):
        query = {"from": iso(read.start), "to": iso(read.end), "ref": read.reference}
        query |= {"tenant": read.tenant, "order": "newest" if read.newest_first else "oldest"}
        rows, cursor = [], None
        while True:
            page = self.call("GET", limit=PAGE_ROWS, cursor=cursor, **query)
            rows += map(row_of, page["events"])
            if (cursor := page["cursor"]) is None or len(rows) >= read.limit:
                return rows[: read.limit]


class CommandDoor:
    speaks_cql = False

    def __init__(self, store):
        self.store, self.table = store, store.table

    def write(self, tenant, rows):
        events = to_jsonl(event_of(tenant, row) for row in rows)
        self.store.run("import", self.table, "-", stdin=events)

    def delete_range(self, tenant, start, end):
        span = ("--from", iso(start), "--to", iso(end))
        self.store.run("erase", self.table, "--tenant", tenant, *span, "--yes")

    def read(self, read):
        order = "newest" if read.newest_first else "oldest"
        options = ["--tenant", read.tenant, "--limit", read.limit, "--order", order]
        if read.reference:
            words = ["find", self.table, read.reference]
        else:
            words = ["export", self.table, "--from", iso(read.start), "--to", iso(read.end)]
        return [row_of(event) for event in self.store.rows(*words, *options)]
