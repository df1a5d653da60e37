"""Latest 50 of a large tenant, and of one that has been idle, beside that of a small one."""

import time
from pathlib import Path

from bench import data
from bench.measure import BUILD, CLUSTER, PAIL, SCRATCH, cassandra, judge, measure, nodetool


def load(database: str | Path) -> list[str]:
    last_year = (int(time.time()) // data.YEAR - 1) * data.YEAR
    long_ago = last_year - 10 * data.YEAR
    tenants = {
        "small": (10_000, last_year),
        "large": (10 * data.MILLION, last_year),
        "large-and-idle": (10 * data.MILLION, long_ago),
    }
    data.create_table(database, "events")
    for tenant, (count, start) in tenants.items():
        measure([PAIL, "import", "events", data.one_tenant(tenant, count, start), "--db", database])
    return list(tenants)


def compare(store: str, database: str | Path, tenants: list[str]) -> None:
    output = SCRATCH / "medians"
    options = [f"--tenant={tenant}" for tenant in tenants]
    measure([BUILD / "latest_bench", "latest", "events", "--db", database, *options], output)
    micros = {name: float(value) for name, value in map(str.split, output.read_text().splitlines())}

    for tenant in tenants:
        print(f"{f'{store}: {tenant}':<44}{micros[tenant]:7.1f} µs")
    for tenant in tenants[1:]:
        ratio = micros[tenant] / micros["small"]
        judge(f"{store}: {tenant} / small", ratio, "at most 1.2", ratio <= 1.2)


def run() -> None:
    file = SCRATCH / "latest.db"
    compare("SQLite", file, load(file))
    file.unlink()

    with cassandra():
        tenants = load(CLUSTER)
        nodetool("flush", "bench")
        nodetool("compact", "bench")
        compare("Cassandra", CLUSTER, tenants)
