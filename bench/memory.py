"""The most memory that import and export hold, at a million rows and at ten million."""

from pathlib import Path

from bench import data
from bench.measure import CLUSTER, PAIL, SCRATCH, cassandra, check_lines, judge, measure, show


def load_and_unload(store: str, database: str | Path) -> None:
    exported = SCRATCH / "export.csv"
    largest = 0.0

    for millions in (1, 10):
        table, source = f"events{millions}", data.skewed(millions * data.MILLION)
        data.create_table(database, table)
        imported = measure([PAIL, "import", table, source, "--db", database])
        written = measure([PAIL, "export", table, "--db", database], exported)
        check_lines([exported], millions * data.MILLION + 1)
        show(f"{store}: import of {millions} million", imported)
        show(f"{store}: export of {millions} million", written)
        largest = max(largest, imported.megabytes, written.megabytes)
    judge(f"{store}: most resident, in MB", largest, "under 64", largest < 64)


def run() -> None:
    load_and_unload("SQLite", SCRATCH / "memory.db")
    with cassandra():
        load_and_unload("Cassandra", CLUSTER)
