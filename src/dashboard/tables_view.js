// The view that lists the tables.

import { get } from "./api.js";
import { html } from "./dom.js";
import { Feed } from "./feed.js";
import { routes } from "./routes.js";
import { describeTable, tableView } from "./table_view.js";
import { badge, empty, heading, hint, live } from "./widgets.js";

function card(table) {
  return html(
    "a",
    { class: "panel card", href: routes.table(table.name), "data-key": table.name },
    html("h2", {}, table.name, " ", table.adopted && badge("adopted")),
    hint(describeTable(table)),
  );
}

function draw({ tables }) {
  if (tables.length > 0) return html("div", { class: "cards" }, tables.map(card));

  const [load, adopt] = ["pail import", "pail adopt"].map((text) => html("code", {}, text));
  return empty("No tables yet. Load a file with ", load, ", or take over a table with ", adopt);
}

export function tablesView({ signal }) {
  return [heading("Tables"), live(new Feed(signal, 3000, () => get("tables", {}, signal)), draw)];
}

/** With one table there is nothing to choose. */
export async function homeView(context) {
  const { tables } = await get("tables", {}, context.signal);

  if (tables.length !== 1) return tablesView(context);
  return tableView({ ...context, table: tables[0].name });
}
