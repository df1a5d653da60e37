"""Commands of the tools that pail is measured against on Cassandra."""

import sys
from pathlib import Path

from bench.measure import KEPT, PORT, Command, measure, nodetool

DSBULK_VERSION = "1.11.0"


def fetch_dsbulk() -> Path:
    jar = KEPT / f"dsbulk-distribution-{DSBULK_VERSION}.jar"
    if not jar.exists():
        artifact = f"com.datastax.oss:dsbulk-distribution:{DSBULK_VERSION}"
        measure(["mvn", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={KEPT}"])
    return jar


def cqlsh(statement: str) -> Command:
    return [Path(sys.executable).parent / "cqlsh", "127.0.0.1", str(PORT), "-e", statement]


def dsbulk(verb: str, table: str, path: Path) -> Command:
    where: Command = ["-h", "127.0.0.1", "-port", str(PORT), "-k", "bench", "-t", table]
    return ["java", "-jar", fetch_dsbulk(), verb, *where, "-url", path]


def settle() -> None:
    """Flushes and compacts, so that each tool reads from disk files and pays for no other."""
    nodetool("flush", "bench")
    nodetool("compact", "bench")
