"""The Spark example, in local mode."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, ENVIRONMENT, PATIENCE, in_key_order
from samples import skewed_events
from servers import ROOT

pytestmark = pytest.mark.spark


def submit(db, table):
    programs = Path(sys.executable).parent
    path = os.pathsep.join(map(str, [BUILD, programs, os.environ["PATH"]]))
    command = ["spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    return subprocess.run(
        [*command, ROOT / "examples/spark_workers.py", table, "--tasks", "3", *db.options],
        env={**ENVIRONMENT, "PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"},
        cwd=db.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )


def test_spark_runs_the_workers_and_a_verification(cassandra):
    db, rows = cassandra, skewed_events(4000)
    table = db.adopt(rows, "--target-rows", 300)
    db.run("migrate", table, "--all", "--detach", "--yes")

    done = submit(db, table)

    assert done.returncode == 0, done.stdout
    checked = re.findall(r"move \d+: ([\d,]+) rows? checked, 0 wrong", done.stdout)
    assert sum(int(count.replace(",", "")) for count in checked) == len(rows)
    assert db.move(table)["phase"] == "completed"
    assert in_key_order(db.rows("export", table)) == in_key_order(rows)

    db.insert(table, [{**rows[0], "id": "stray"}])
    failed = submit(db, table)
    assert failed.returncode != 0 and "id=stray" in failed.stdout
