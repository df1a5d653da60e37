"""Runs and times commands, and prints results beside their targets."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
KEPT = BUILD / "bench"
SCRATCH = KEPT / "scratch"
PAIL = BUILD / "pail"
PORT = 29042
CLUSTER = f"cql://127.0.0.1:{PORT}"

Command = Sequence[str | Path]

NODES = SCRATCH / "cassandra"
CASSANDRA: Command = [ROOT / "scripts/cassandra", "--dir", NODES]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: Command, output: Path | None = None) -> Usage:
    """GNU time gives the memory: a child of this process would start with its size."""
    figures = SCRATCH / "usage"
    os.sync()
    with open(output or SCRATCH / "output", "wb") as sink:
        start = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "--format=%U %S %M", f"--output={figures}", *command],
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=subprocess.PIPE,
            cwd=SCRATCH,
        )
        seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise RuntimeError(f"{command} failed: {done.stderr.decode()[-2000:]}")
    user, system, kibibytes = map(float, figures.read_text().split())
    return Usage(seconds, user + system, kibibytes * 1024 / 1e6)


def median(usages: list[Usage]) -> Usage:
    return sorted(usages, key=lambda usage: usage.seconds)[len(usages) // 2]


def check_lines(paths: Sequence[Path], expected: int) -> None:
    """A fast result counts only if it is whole."""
    found = 0
    for path in paths:
        with open(path, "rb") as file:
            found += sum(1 for _ in file)
    if found != expected:
        raise RuntimeError(f"{paths} have {found} lines, not {expected}")


def show(name: str, usage: Usage) -> None:
    print(
        f"{name:<44}{usage.seconds:7.2f} s {usage.cpu_seconds:7.2f} s of CPU "
        f"{usage.megabytes:6.0f} MB",
        flush=True,
    )


def show_rounds(name: str, usages: list[Usage]) -> None:
    show(name, median(usages))
    print(f"{'  each round':<44}" + " ".join(f"{usage.seconds:7.2f}" for usage in usages))


def judge(name: str, value: float, target: str, met: bool) -> None:
    print(f"{name:<44}{value:7.2f}   target {target}: {'met' if met else 'MISSED'}", flush=True)


@contextmanager
def cassandra(*options: str) -> Iterator[None]:
    """The options are those of the script's `start`."""
    start: Command = [*CASSANDRA, "start", "--port", str(PORT), "--heap", "4G", *options]
    try:
        subprocess.run(start, check=True, stdout=subprocess.DEVNULL)
        yield
    finally:
        subprocess.run([*CASSANDRA, "wipe"], check=True)


def nodetool(*words: str | Path, node: int = 1) -> str:
    return subprocess.check_output([*CASSANDRA, "nodetool", str(node), *words], text=True)


def database_pauses() -> list[int]:
    """The milliseconds of each collection of garbage so far that Cassandra found worth logging."""
    log = (NODES / "node1/log").read_text()
    return [int(millis) for millis in re.findall(r"GC in (\d+)ms", log)]


def table_figure(table: str, label: str, node: int = 1) -> int:
    statistics = nodetool("tablestats", f"bench.{table}", node=node)
    return int(statistics.split(f"{label}:")[1].split()[0])


def table_folder(table: str, node: int = 1) -> Path:
    (folder,) = (NODES / f"node{node}/data/bench").glob(f"{table}-*")
    return folder


def data_table(table: str) -> str:
    """The name of the table that holds the rows of one of pail's."""
    return table_folder(f"{table}_pail_*_data").name.split("-")[0]
