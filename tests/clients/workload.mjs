// An application on the Node driver. test_drivers.py says what each workload does.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import cassandra from "cassandra-driver";

const [port, table, localDataCenter] = process.argv.slice(2);
const client = new cassandra.Client({ contactPoints: [`127.0.0.1:${port}`], localDataCenter });
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const query = `INSERT INTO ${table} (tenant, at, id) VALUES ('a', ?, ?)`;
const DAY = 86_400_000;

async function write(first) {
  const rows = Array.from({ length: 100 }, (_, n) => [new Date((first + n) * DAY), `${first + n}`]);
  await Promise.all(rows.slice(0, 90).map((row) => client.execute(query, row, { prepare: true })));
  await client.batch(
    rows.slice(90).map((params) => ({ query, params })),
    { prepare: true },
  );
}

await write(0);
console.log("ready");
await input.next();
for (let attempt = 0; attempt < 600; attempt++) {
  try {
    await write(100);
    break;
  } catch (error) {
    if (!(error instanceof cassandra.errors.NoHostAvailableError)) throw error;
    await sleep(100);
  }
}

const ids = [];
const select = `SELECT id FROM ${table} WHERE tenant = ?`;
for await (const row of await client.execute(select, ["a"], { prepare: true, fetchSize: 7 })) {
  ids.push(row.id);
}
console.log(ids.join(" "));
await input.next();
await client.shutdown();
process.exit(); // a reconnection that was under way can outlive the shutdown
