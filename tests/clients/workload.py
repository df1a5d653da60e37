"""An application on the Python driver. test_drivers.py says what each workload does."""

import sys
import time

from cassandra.cluster import Cluster, NoHostAvailable
from cassandra.query import BatchStatement

port, table = int(sys.argv[1]), sys.argv[2]
DAY = 86_400_000

with Cluster(["127.0.0.1"], port=port) as cluster:
    session = cluster.connect(table.split(".")[0])
    insert = session.prepare(f"INSERT INTO {table} (tenant, at, id) VALUES ('a', ?, ?)")

    def write(first):
        batch = BatchStatement()
        for number in range(first, first + 90):
            session.execute(insert, [number * DAY, str(number)])
        for number in range(first + 90, first + 100):
            batch.add(insert, [number * DAY, str(number)])
        session.execute(batch)

    write(0)
    print("ready", flush=True)
    input()
    for _ in range(600):
        try:
            write(100)
            break
        except NoHostAvailable:
            time.sleep(0.1)

    select = session.prepare(f"SELECT id FROM {table.split('.')[1]} WHERE tenant = ?")
    select.fetch_size = 7
    print(*(row.id for row in session.execute(select, ["a"])), flush=True)
    input()
