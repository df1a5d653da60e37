// Exports a range of days. A link could carry no token, and would leave half a file behind when
// the stream broke, so the page fetches it all and only then hands it over.

import { Problem, request, tablePath } from "./api.js";
import { html } from "./dom.js";
import { DAY, bytes } from "./format.js";
import { patch } from "./patch.js";
import { button, failure, field, form, panel } from "./widgets.js";

const SAVING_TIME = 60_000;

const FORMATS = {
  "CSV for spreadsheets": { format: "csv", spreadsheet_safe: true },
  "CSV, exact": { format: "csv" },
  "JSON Lines": { format: "jsonl" },
};

function midnight(input, daysLater) {
  return input.value ? new Date(input.valueAsNumber + daysLater * DAY * 1000).toISOString() : null;
}

async function fetchWhole(table, query, signal, progress) {
  const response = await request("GET", tablePath(table, "/export"), { query, signal });
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, stream) {
      progress((received += chunk.length));
      stream.enqueue(chunk);
    },
  });

  return new Response(response.body.pipeThrough(counter)).blob().catch(() => {
    throw new Problem(0, `The export broke off after ${bytes(received)}. Nothing was saved.`);
  });
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);

  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_TIME);
}

function fileName(words, extension) {
  const stem = words.filter(Boolean).join("_").replace(/[^\p{L}\p{N}.-]+/gu, "_");

  return `${stem}.${extension}`;
}

export function exportPanel(table, tenant, viewSignal) {
  const first = html("input", { type: "date" });
  const last = html("input", { type: "date" });
  const choice = html("select", {}, Object.keys(FORMATS).map((name) => html("option", {}, name)));
  const outcome = html("div", { class: "outcome" });
  let running = null;

  const say = (text, ...beside) => patch(outcome, html("p", { role: "status" }, text), beside);
  const stop = () => running.abort();
  const progress = (size) => say(`Fetched ${bytes(size)}…`, button("Stop", stop));
  const run = async () => {
    const options = FORMATS[choice.value];
    const query = { tenant, from: midnight(first, 0), to: midnight(last, 1), ...options };
    const name = fileName([table.name, tenant, first.value, last.value], options.format);
    const signal = AbortSignal.any([viewSignal, running.signal]);

    if (first.valueAsNumber > last.valueAsNumber) {
      throw new Error("The last day is before the first.");
    }
    progress(0);
    const blob = await fetchWhole(table, query, signal, progress);
    save(blob, name);
    say(`Saved ${name}, ${bytes(blob.size)}.`);
  };
  const submit = async () => {
    if (running) return;

    running = new AbortController();
    await run().catch((error) => {
      if (running.signal.aborted) say("Stopped. Nothing was saved.");
      else patch(outcome, failure(error.message));
    });
    running = null;
  };

  const fields = [field("First day", first), field("Last day", last), field("Format", choice)];
  return panel(
    { title: "Export", about: "Whole days in UTC. Leave a day out for no limit" },
    form({ class: "inline" }, submit, fields, html("button", { class: "primary" }, "Export")),
    outcome,
  );
}
