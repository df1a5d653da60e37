// The view of the audit log.

import { get } from "./api.js";
import { html } from "./dom.js";
import { Feed } from "./feed.js";
import { badge, button, empty, grid, heading, hint, live } from "./widgets.js";

const PAGE = 100;
const DOORS = { cli: "command line", http: "HTTP", cql: "CQL" };
const TONES = { begun: "busy", done: "good", failed: "bad" };

function row({ at, who, door, act, outcome }) {
  const time = html("time", { datetime: at }, at.slice(0, 19).replace("T", " "));
  const cells = [time, who, DOORS[door], html("code", {}, act), badge(outcome, TONES[outcome])];

  return html("tr", { "data-key": at }, cells.map((cell) => html("td", {}, cell)));
}

export function auditView({ signal }) {
  let ends = []; // the `to` of each older page that has been opened
  const feed = new Feed(signal, 3000, () => get("audit", { limit: PAGE, to: ends.at(-1) }, signal));

  const turn = (label, next) => {
    const onclick = () => {
      ends = next;
      feed.refresh();
    };

    return button(label, onclick, { "data-key": label });
  };
  const draw = ({ acts }) => {
    if (acts.length === 0 && ends.length === 0) return empty("No action has been recorded.");

    const pages = html(
      "div",
      { class: "buttons" },
      ends.length > 0 && turn("Newer", ends.slice(0, -1)),
      acts.length === PAGE && turn("Older", [...ends, acts.at(-1).at]),
    );
    return html(
      "div",
      { class: "panel audit" },
      grid("Acts", ["Time (UTC)", "Who", "Through", "Act", "Outcome"], acts.map(row)),
      html("div", { class: "summary" }, hint(`Page ${ends.length + 1}`), pages),
    );
  };

  return [heading("Audit", "Who did each administrative action, the latest first"), live(feed, draw)];
}
