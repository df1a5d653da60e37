"""The part of the case for pail that takes three nodes: the spread of writes, and repair."""

import shutil
import time
from pathlib import Path

from bench import data
from bench.chart import Chart
from bench.measure import (
    CLUSTER,
    PORT,
    SCRATCH,
    Command,
    cassandra,
    data_table,
    measure,
    nodetool,
    table_figure,
    table_folder,
)
from bench.pager import Pager
from bench.peers import cqlsh
from bench.proxy import PAIL_PORT, Door, Shape, load, pail, server

NODE_NUMBERS = (1, 2, 3)
SHARDS = 16


def stored_tables() -> dict[str, str]:
    return {"plain": "plain", "pail": data_table("events")}


def link_files(files: set[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file.name).hardlink_to(file)


def keep_files(pair: tuple[Pager, Pager]) -> None:
    """Keeps the one node's files of both tables, and apart from them a file of one more row."""
    insert = "INSERT INTO {t} (tenant, at, id) VALUES ('large', '2025-06-15', 'one more')"
    for writer, (side, table) in zip(pair, stored_tables().items(), strict=True):
        shared = set(table_folder(table).glob("*-*"))
        link_files(shared, SCRATCH / side / "shared")
        writer.time(insert, 0)
        nodetool("flush", "bench", table)
        link_files(set(table_folder(table).glob("*-*")) - shared, SCRATCH / side / "extra")


def busiest_share(door: Door, table: str) -> float:
    def counts() -> list[int]:
        return [table_figure(table, "Local write count", node) for node in NODE_NUMBERS]

    before = counts()
    load(door, Shape("insert", "hot", 4, 16), 4, 1000)
    writes = [after - earlier for after, earlier in zip(counts(), before, strict=True)]
    print(f"  writes to each node: {writes}")
    return 100 * max(writes) / sum(writes)


def compare_spread(chart: Chart, serve: Command) -> None:
    data.create_table(CLUSTER, "live")
    measure(cqlsh(f"CREATE TABLE bench.plain_live ({data.COLUMNS}) {data.ORDER}"))
    plain = busiest_share(Door(PORT, "bench.plain_live", None), "plain_live")

    with server(serve, PAIL_PORT, "bench.live") as door:
        name = "the busiest node's share of writes"
        chart.add(name, "%", plain, busiest_share(door, data_table("live")))
        pail(
            "width", "bench.live", "--tenant=hot", "1d", f"--shards={SHARDS}", "--from=now", "--yes"
        )
        chart.add(
            f"the same, in {SHARDS} shards", "%", plain, busiest_share(door, data_table("live"))
        )


def repair(side: str, table: str) -> tuple[float, float]:
    """Gives the megabytes of files that the nodes received, and the seconds."""

    def stored_bytes() -> int:
        folders = (table_folder(table, node) for node in NODE_NUMBERS)
        return sum(file.stat().st_size for folder in folders for file in folder.glob("*-Data.db"))

    for node in NODE_NUMBERS:
        folder = SCRATCH / "incoming"
        for kind in ("shared", "extra") if node == 1 else ("shared",):
            link_files(set((SCRATCH / side / kind).iterdir()), folder)
        nodetool("import", "--quick", "bench", table, folder, node=node)
        shutil.rmtree(folder)

    before, start = stored_bytes(), time.perf_counter()
    nodetool("repair", "--full", "bench", table)
    return (stored_bytes() - before) / 1e6, time.perf_counter() - start


def compare_repair(chart: Chart) -> None:
    # In an ALTER, replication_factor leaves alone a data centre that has replicas already.
    replication = "{'class': 'NetworkTopologyStrategy', 'datacenter1': 3}"
    measure(cqlsh(f"ALTER KEYSPACE bench WITH replication = {replication}"))
    measure(cqlsh(f"CREATE TABLE bench.plain ({data.COLUMNS}) {data.ORDER}"))
    data.create_table(CLUSTER, "events")
    for node in NODE_NUMBERS:
        nodetool("disableautocompaction", node=node)

    plain, ours = (repair(side, table) for side, table in stored_tables().items())
    chart.add("streamed to repair one row", "MB", plain[0], ours[0])
    chart.add("time of that repair", "s", plain[1], ours[1])


def run(chart: Chart, serve: Command) -> None:
    with cassandra("3", "--heap", "3G"):
        compare_spread(chart, serve)
        compare_repair(chart)
