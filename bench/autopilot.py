"""What counting costs a proxy, and whether its memory grows with the tenants."""

from statistics import median

from bench import data
from bench.measure import CLUSTER, PAIL, cassandra, judge
from bench.proxy import PAIL_PORT, Door, Shape, load, pail, resident_megabytes, server

ROUNDS = 11


def compare(name: str, silent: Door, counting: Door, shape: Shape) -> None:
    """The two take turns at going first."""
    rates, cpus = [], []
    for door in (silent, counting):
        load(door, shape, 8)
    for number in range(ROUNDS):
        order = (silent, counting) if number % 2 else (counting, silent)
        outcomes = {door.port: load(door, shape, 2) for door in order}
        rates.append(outcomes[counting.port].rate / outcomes[silent.port].rate)
        cpus.append(outcomes[counting.port].cpu_micros / outcomes[silent.port].cpu_micros)
    ratio = median(rates)
    judge(f"{name}: throughput, counting / off", ratio, "at least 0.97", ratio >= 0.97)
    print(f"{'  the lowest and highest round':<44}{min(rates):7.2f}{max(rates):7.2f}")
    print(f"{'  CPU a request, counting / off':<44}{median(cpus):7.2f}")


def write_to_tenants(door: Door, count: int) -> float:
    load(door, Shape("sweep", str(count), 4, 16), 3600)
    megabytes = resident_megabytes(door)
    print(f"{f'most resident after {count:,} tenants, in MB':<44}{megabytes:7.1f}", flush=True)
    return megabytes


def run() -> None:
    def serve(port: int, mode: str) -> list[str]:
        address = f"127.0.0.1:{port}"
        return [str(PAIL), "serve", "--db", CLUSTER, "--cql", address, "--autopilot", mode]

    with cassandra():
        data.create_table(CLUSTER, "events")
        pail("import", "bench.events", data.skewed(data.MILLION))
        with (
            server(serve(PAIL_PORT, "off"), PAIL_PORT, "bench.events") as silent,
            server(serve(PAIL_PORT + 1, "advise"), PAIL_PORT + 1, "bench.events") as counting,
        ):
            compare("latest 50", silent, counting, Shape("latest", "megacorp", 4, 16))
            compare("inserts", silent, counting, Shape("insert", "1000", 4, 16))

        with server(serve(PAIL_PORT, "on"), PAIL_PORT, "bench.events") as door:
            few, many = write_to_tenants(door, 10_000), write_to_tenants(door, data.MILLION)
            judge("a million / 10,000", many / few, "flat: at most 1.2", many <= 1.2 * few)
