// One table: how near its partitions are to the target, and what is being done about that.

import { advicePanel } from "./advice.js";
import { get, tablePath } from "./api.js";
import { crossingChart, fullnessChart, fullnessTone, widthChart } from "./bars.js";
import { decisionsPanel } from "./decisions.js";
import { html } from "./dom.js";
import { Feed } from "./feed.js";
import { bytes, count, counted, cut, percent } from "./format.js";
import { isRunning } from "./move_card.js";
import { patch } from "./patch.js";
import { routes } from "./routes.js";
import { empty, form, heading, live, panel, tenantLink } from "./widgets.js";

const MOST_ROWS = 8;

export function describeTable(table) {
  const target = `${counted(table.target.rows, "row")} or ${bytes(table.target.bytes)}`;

  return `Target: ${target} a partition · Default width: ${cut(table)}`;
}

/** Tenants are opened by name, because there may be millions. */
export function tenantFinder(table) {
  const inputs = table.tenant_columns.map((name) =>
    html("input", { required: true, placeholder: name, "aria-label": `Tenant: ${name}` }),
  );
  const open = () => {
    const values = inputs.map((input) => input.value);

    location.hash = routes.tenant(table.name, inputs[1] ? JSON.stringify(values) : values[0]);
  };

  const submit = html("button", {}, "Open tenant");
  return form({ class: "inline", role: "search" }, open, inputs, submit);
}

function tile(title, feed, describe) {
  const node = html("div", { class: "panel tile" });

  feed.watch(() => {
    const [figure, tone] = feed.data ? describe(feed.data) : ["–"];

    patch(node, html("dt", {}, title), html("dd", { class: tone }, figure));
  });
  return node;
}

function tiles({ overview, tenants, moves }) {
  const fullest = ({ largest: [first] }) =>
    first ? [`${percent(first.fullness)} of target`, fullnessTone(first.fullness)] : ["–"];
  const running = (data) => count(data.moves.filter(isRunning).length);

  return html(
    "dl",
    { class: "tiles" },
    tile("Fullest partition", overview, fullest),
    tile("Tenants", tenants, (data) => [`${count(data.tenants)}${data.exact ? "" : "+"}`]),
    tile("Open cases", overview, ({ cases }) => [count(cases.length)]),
    tile("Moves running", moves, (data) => [html("a", { href: routes.moves() }, running(data))]),
  );
}

function watchedRow(table, watched) {
  return {
    ...watched,
    key: `${watched.tenant} ${watched.bucket}`,
    label: [tenantLink(table.name, watched.tenant), html("small", {}, watched.bucket)],
  };
}

function drawLargest(table, { largest }) {
  const row = (watched) => ({
    ...watchedRow(table, watched),
    detail: `${counted(watched.rows, "row")} · ${bytes(watched.bytes)}`,
  });

  if (largest.length > 0) return fullnessChart(largest.slice(0, MOST_ROWS).map(row));
  return empty("The autopilot has counted no large partition. Advice measures what is stored.");
}

function drawCrossing(table, { crossing }) {
  const rows = crossing.slice(0, MOST_ROWS).map((watched) => watchedRow(table, watched));

  if (rows.length > 0) return crossingChart(rows);
  return empty("No open bucket is on course to cross the target.");
}

function drawWidths(table, { tenants, exact, widths, examples }) {
  const links = examples.slice(0, MOST_ROWS).map((tenant) => tenantLink(table.name, tenant));

  if (tenants === 0) return empty("No tenant has written yet.");
  return [
    widthChart(widths),
    !exact && html("p", { class: "hint" }, `Of the first ${counted(tenants, "tenant")}.`),
    html("p", { class: "examples" }, "Among them:", links),
  ];
}

export async function tableView({ table: name, me, signal }) {
  const table = await get(tablePath(name), {}, signal);
  const overview = new Feed(signal, 2000, () => get(tablePath(table, "/overview"), {}, signal));
  const tenants = new Feed(signal, 5000, () => get(tablePath(table, "/tenants"), {}, signal));
  const moves = new Feed(signal, 2000, () => get("moves", { table: table.name }, signal));

  const largest = panel(
    { title: "Largest partitions", about: "By the autopilot's running counts" },
    live(overview, (data) => drawLargest(table, data)),
  );
  const crossing = panel(
    { title: "Next to cross the target", about: "At each tenant's present pace" },
    live(overview, (data) => drawCrossing(table, data)),
  );
  const widths = panel(
    { title: "Tenants by width", about: "How their time is cut now" },
    live(tenants, (data) => drawWidths(table, data)),
  );

  return [
    heading(table.name, describeTable(table), tenantFinder(table)),
    tiles({ overview, tenants, moves }),
    html(
      "div",
      { class: "columns" },
      html("div", { class: "stack" }, largest, widths),
      html("div", { class: "stack" }, crossing, decisionsPanel(table, overview, me)),
    ),
    advicePanel(table, me, signal),
  ];
}
