"""The HTTP API on SQLite: latest 50 under wrk, batched writes, and a large export read slowly."""

import csv
import json
import os
import re
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from bench import data
from bench.measure import PAIL, SCRATCH, judge, measure

ADDRESS = "127.0.0.1:29080"
TABLE = f"http://{ADDRESS}/v1/tables/events"
BATCH_SIZE = 10_000
SLOW_BYTES_PER_SECOND = 30e6


@contextmanager
def server(database: Path) -> Iterator[int]:
    command: list[str | Path] = [PAIL, "serve", "--http", ADDRESS, "--db", database]
    with open(SCRATCH / "server.log", "w") as log, subprocess.Popen(command, stderr=log) as process:
        try:
            while "serving" not in (SCRATCH / "server.log").read_text() and process.poll() is None:
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


def read_latest(database: Path) -> None:
    url = f"{TABLE}/latest?tenant=large"
    with server(database):
        with urllib.request.urlopen(url) as answer:
            if len(json.load(answer)["events"]) != 50:
                raise RuntimeError("the answer is not 50 events")
        report = subprocess.check_output(
            ["wrk", "-t1", "-c64", "-d15s", "--latency", url], text=True
        )
    found = re.search(r"99%\s+([\d.]+)(us|ms|s).*Requests/sec:\s+([\d.]+)", report, re.DOTALL)
    if found is None or "Non-2xx" in report or "Socket errors" in report:
        raise RuntimeError(report)
    millis = float(found[1]) * {"us": 0.001, "ms": 1, "s": 1000}[found[2]]
    print(f"{'latest 50, 64 connections':<44}{float(found[3]):7.0f} a second")
    judge("its p99, in ms", millis, "under 24", millis < 24)


def export_slowly(database: Path) -> None:
    size, lines, start = 0, 0, time.perf_counter()
    with server(database) as pid, urllib.request.urlopen(f"{TABLE}/export") as answer:
        while piece := answer.read(1 << 20):
            size, lines = size + len(piece), lines + piece.count(b"\n")
            time.sleep(max(0, start + size / SLOW_BYTES_PER_SECOND - time.perf_counter()))
        peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    if lines != 10 * data.MILLION + 1:
        raise RuntimeError(f"the export has {lines} lines")
    megabytes = int(peak) * 1024 / 1e6
    judge(
        f"export of {size / 1e9:.2f} GB: most resident, in MB",
        megabytes,
        "under 64",
        megabytes < 64,
    )


def post(body: bytes) -> int:
    with urllib.request.urlopen(f"{TABLE}/events", body) as answer:
        return int(json.load(answer)["written"])


def write_batches(name: str, source: Path) -> None:
    with open(source) as file:
        lines = (json.dumps(row) + "\n" for row in csv.DictReader(file))
        bodies = list(iter(lambda: "".join(islice(lines, BATCH_SIZE)).encode(), b""))

    ratios = []
    for number in range(3):
        imported, posted = (SCRATCH / f"{side}-{source.stem}-{number}.db" for side in ("in", "out"))
        data.create_table(imported, "events")
        data.create_table(posted, "events")
        import_seconds = measure([PAIL, "import", "events", source, "--db", imported]).seconds
        with server(posted), ThreadPoolExecutor(2) as clients:
            start = time.perf_counter()
            if sum(clients.map(post, bodies)) != data.MILLION:
                raise RuntimeError("not every event was written")
            seconds = time.perf_counter() - start
        print(
            f"{'a million rows: import, and batches':<44}{import_seconds:7.2f} s {seconds:7.2f} s"
        )
        ratios.append(import_seconds / seconds)
    ratio = sorted(ratios)[1]
    judge(f"{name}: rate of batches / import's", ratio, "at least 0.5", ratio >= 0.5)


def run() -> None:
    write_batches("one tenant", data.one_tenant("wide", data.MILLION, data.START_OF_2025))
    write_batches("2,000 tenants", data.skewed(data.MILLION))
    database = SCRATCH / "large.db"
    data.create_table(database, "events")
    source = data.one_tenant("large", 10 * data.MILLION, data.START_OF_2025)
    measure([PAIL, "import", "events", source, "--db", database])
    os.sync()
    read_latest(database)
    export_slowly(database)
