// A tenant's newest events, or those of one reference, a page at a time.

import { request, tablePath } from "./api.js";
import { html } from "./dom.js";
import { parseExactly, showExactly } from "./exact.js";
import { Feed } from "./feed.js";
import { button, empty, form, grid, hint, live, panel } from "./widgets.js";

const PAGE = 25;
const LONGEST_CELL = 2000;

function cell(event, name) {
  if (!Object.hasOwn(event, name) || event[name] === null) {
    return html("td", { class: "null" }, "null");
  }

  const text = showExactly(event[name]);
  return html("td", {}, text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text);
}

function drawEvents(table, events) {
  const leading = [...table.tenant_columns, table.time_column];
  const others = table.columns.map(({ name }) => name).filter((name) => !leading.includes(name));
  const names = [table.time_column, ...others];
  const row = (event) =>
    html("tr", { "data-key": showExactly(event) }, names.map((name) => cell(event, name)));

  return html("div", { class: "events" }, grid("Rows", names, events.map(row)));
}

function searchForm(table, search) {
  const input = html("input", {
    type: "search",
    placeholder: table.reference,
    "aria-label": "Reference",
    oninput: () => input.value === "" && search(null),
  });
  const submit = html("button", {}, "Find");

  return form({ class: "inline" }, () => search(input.value || null), input, submit);
}

export function eventsPanel(table, tenant, signal) {
  let ref = null;
  let cursors = []; // of each older page that has been opened

  const load = async () => {
    const query = { tenant, ref, limit: PAGE, cursor: cursors.at(-1) };
    const response = await request("GET", tablePath(table, "/latest"), { query, signal });

    return parseExactly(await response.text());
  };
  const feed = new Feed(signal, () => (cursors.length === 0 ? 3000 : null), load);

  const search = (wanted) => {
    ref = wanted;
    cursors = [];
    feed.restart();
  };
  const turn = (label, isPossible, next) => {
    const onclick = () => {
      if (!isPossible) return;

      cursors = next;
      feed.refresh();
    };

    return button(label, onclick, { "aria-disabled": String(!isPossible) });
  };
  const draw = ({ events, cursor }) => {
    if (events.length === 0 && cursors.length === 0) {
      return empty(ref === null ? "No events." : `No event has the reference ${ref}.`);
    }

    const pages = html(
      "div",
      { class: "buttons" },
      turn("Newer", cursors.length > 0, cursors.slice(0, -1)),
      turn("Older", cursor !== null, [...cursors, cursor]),
    );
    const place = hint(`Page ${cursors.length + 1}`, ref !== null && ` of the reference ${ref}`);
    return [drawEvents(table, events), html("div", { class: "summary" }, place, pages)];
  };

  const tools = table.reference !== null && searchForm(table, search);
  return panel({ title: "Events", about: "The newest first", tools }, live(feed, draw));
}
