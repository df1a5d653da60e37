"""The cold tier on SQLite: its size, its export beside the hot one, and what one search reads."""

import filecmp
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from bench import data
from bench.measure import PAIL, SCRATCH, Command, Usage, judge, measure, median, show

ROUNDS = 5


def load(database: Path) -> tuple[str, str]:
    """ARCHIVE_INPUT is FILE:TENANT:TIME:ID, for a file of your own. Gives a tenant and an id."""
    usual = f"{data.skewed(data.MILLION)}:tenant:at:id"
    path, tenant, time, key = os.environ.get("ARCHIVE_INPUT", usual).split(":")
    options = [
        "--tenant-column",
        tenant,
        "--time-column",
        time,
        "--id-column",
        key,
        "--ref-column",
        key,
    ]
    measure([PAIL, "import", "events", Path(path).resolve(), *options, "--db", database])

    listed = json_lines([PAIL, "partitions", "events", "--db", database])
    fullest = max(listed, key=lambda partition: partition["rows"])["tenant"]
    rows = json_lines(
        [PAIL, "latest", "events", "--tenant", fullest, "-n", "5000", "--db", database]
    )
    return fullest, rows[-1][key]


def json_lines(command: Command) -> list[dict[str, Any]]:
    output = subprocess.check_output([*command, "--format", "jsonl"])
    return [json.loads(line) for line in output.splitlines()]


def bytes_read(database: Path, tenant: str, reference: str) -> int:
    """All that the command reads, the database too. A shell's figure takes in its children's."""
    script = '"$@" | wc -l; grep rchar /proc/$$/io'
    find: Command = [PAIL, "find", "events", "--tenant", tenant, reference, "--format", "jsonl"]
    output = subprocess.check_output(["sh", "-c", script, "sh", *find, "--db", database], text=True)
    lines, _, size = output.split()
    if lines != "1":
        raise RuntimeError(f"the search found {lines} rows")
    return int(size)


def run() -> None:
    hot, cold, vault = SCRATCH / "hot.db", SCRATCH / "cold.db", SCRATCH / "vault"
    tenant, reference = load(hot)
    shutil.copy(hot, cold)
    show(
        "archive",
        measure([PAIL, "archive", "events", "--before", "now", "--into", vault, "--db", cold]),
    )

    query = "SELECT sum(pgsize) FROM dbstat WHERE name GLOB '*_data'"
    rows_size = int(subprocess.check_output(["sqlite3", hot, query]))
    archived = sum(path.stat().st_size for path in vault.rglob("*") if path.is_file())
    print(f"the rows take {rows_size / 1e6:.1f} MB in SQLite, and {archived / 1e6:.2f} MB archived")
    judge("size, archived / SQLite", archived / rows_size, "under 0.2", archived < rows_size / 5)

    usages: dict[Path, list[Usage]] = {hot: [], cold: []}
    for _ in range(ROUNDS):
        for database, runs in usages.items():
            runs.append(
                measure([PAIL, "export", "events", "--db", database], database.with_suffix(".csv"))
            )
    if not filecmp.cmp(hot.with_suffix(".csv"), cold.with_suffix(".csv"), shallow=False):
        raise RuntimeError("the two exports differ")
    show("export of hot time", median(usages[hot]))
    show("export of archived time", median(usages[cold]))
    ratio = median(usages[cold]).seconds / median(usages[hot]).seconds
    judge("export time, archived / hot", ratio, "at most 1", ratio <= 1)

    megabytes = bytes_read(cold, tenant, reference) / 1e6
    judge("a search reads, in MB", megabytes, "under 2", megabytes < 2)
