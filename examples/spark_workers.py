"""
Runs a table's unfinished moves on a Spark cluster, and then verifies the table there.

    pail migrate app.events --all --detach --db cql://host
    spark-submit spark_workers.py app.events --db cql://host

Every executor needs `pail` on its path. The script passes options that it does not know to pail.
Spark only starts the workers. They claim ranges of each move through the database, so it is safe
for Spark to retry a task.
"""

import argparse
import subprocess

from pyspark import SparkContext


def run_everywhere(context: SparkContext, commands: list[list[str]]) -> None:
    def run(command: list[str]) -> str:
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stdout + done.stderr)
        return done.stdout

    for report in context.parallelize(commands, len(commands)).map(run).collect():
        print(report, end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", help="KEYSPACE.TABLE")
    parser.add_argument("--tasks", type=int, default=8, help="processes to start, up to 256")
    arguments, options = parser.parse_known_args()
    table, count = arguments.table, arguments.tasks
    ranges = [f"--range={number}/{count}" for number in range(1, count + 1)]

    with SparkContext(appName=f"pail {table}") as context:
        run_everywhere(context, [["pail", "work", table, *options]] * count)
        run_everywhere(context, [["pail", "verify", table, part, *options] for part in ranges])


if __name__ == "__main__":
    main()
