"""What finding a tenant's route costs, with a million splits in the registry."""

from bench import data
from bench.measure import BUILD, SCRATCH, judge, measure


def run() -> None:
    database, output = SCRATCH / "routing.db", SCRATCH / "means"
    data.create_table(database, "events")
    measure([BUILD / "routing_bench", "fill", "events", "--db", database])
    usage = measure([BUILD / "routing_bench", "time", "events", "--db", database], output)
    nanos = {name: float(value) for name, value in map(str.split, output.read_text().splitlines())}

    print(f"{'a route read from the registry, in ns':<44}{nanos['registry']:7.0f}")
    judge("the filter says no, in ns", nanos["filter"], "under 200", nanos["filter"] < 200)
    judge("a cache hit, in ns", nanos["cache"], "under 1000", nanos["cache"] < 1000)
    judge("most resident, in MB", usage.megabytes, "under 64", usage.megabytes < 64)
