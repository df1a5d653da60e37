"""Import and export on SQLite, beside the sqlite3 shell on a plain table of the same key."""

from collections import defaultdict

from bench import data
from bench.measure import PAIL, SCRATCH, Usage, check_lines, judge, measure, median, show

ROUNDS = 5
PLAIN_TABLE = (
    "CREATE TABLE events (tenant TEXT, at TEXT, id TEXT, person TEXT, purpose TEXT, action TEXT, "
    "source TEXT, PRIMARY KEY (tenant, at DESC, id DESC)) WITHOUT ROWID"
)


def run() -> None:
    source = data.skewed(data.MILLION)
    exported = SCRATCH / "export.csv"
    usages: dict[str, list[Usage]] = defaultdict(list)

    for _ in range(ROUNDS):
        plain, ours, searchable = (SCRATCH / f"{name}.db" for name in ("plain", "ours", "refs"))
        measure(["sqlite3", plain, PLAIN_TABLE])
        data.create_table(ours, "events")
        data.create_table(searchable, "events", "--ref-column", "person")

        usages["sqlite3 .import"].append(
            measure(["sqlite3", plain, f".import --csv --skip 1 '{source}' events"])
        )
        usages["pail import"].append(measure([PAIL, "import", "events", source, "--db", ours]))
        usages["pail import, with a reference column"].append(
            measure([PAIL, "import", "events", source, "--db", searchable])
        )
        usages["sqlite3 -csv"].append(
            measure(["sqlite3", "-csv", "-header", plain, "SELECT * FROM events"], exported)
        )
        check_lines([exported], data.MILLION + 1)
        usages["pail export"].append(measure([PAIL, "export", "events", "--db", ours], exported))
        check_lines([exported], data.MILLION + 1)

        sizes = [path.stat().st_size / 1e6 for path in (plain, ours)]
        for path in (plain, ours, searchable):
            path.unlink()

    medians = {name: median(runs) for name, runs in usages.items()}
    for name, usage in medians.items():
        show(name, usage)
    print(f"file size: sqlite3 {sizes[0]:.0f} MB, pail {sizes[1]:.0f} MB")

    ratio = medians["pail import"].seconds / medians["sqlite3 .import"].seconds
    judge("import time, pail / sqlite3", ratio, "at most 1", ratio <= 1)
    ratio = medians["pail export"].seconds / medians["sqlite3 -csv"].seconds
    judge("export time, pail / sqlite3", ratio, "at most 1.2", ratio <= 1.2)
