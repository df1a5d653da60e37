// Shows what `pail advise` reports. Measuring puts load on the store, so it starts on a click.

import { act, confirm } from "./actions.js";
import { get, post, tablePath } from "./api.js";
import { crossingChart, fullnessChart, fullnessOf, widthChart } from "./bars.js";
import { html } from "./dom.js";
import { bytes, count, counted, cut, tenantName } from "./format.js";
import { patch } from "./patch.js";
import { badge, button, empty, failure, grid, hint, loading, panel } from "./widgets.js";
import { tenantLink } from "./widgets.js";

/** For every tenant, unless one is given. */
async function apply(table, tenant) {
  const whom = tenant === undefined ? "up to 100 tenants their" : `${tenantName(tenant)} its`;
  const text =
    `This gives ${whom} advised width: a narrower one from now, a wider one from the next ` +
    "boundary. History and widths that were set by hand stay as they are.";

  if (!(await confirm({ title: "Apply the advice?", text, verb: "Apply" }))) return null;

  const { moves } = await post(tablePath(table, "/advice/apply"), { tenant });
  return moves.length > 0 ? `Started ${counted(moves.length, "move")}.` : "Nothing had to change.";
}

function applyButton(label, table, tenant, attributes) {
  return button(label, () => act(`advice ${tenant}`, () => apply(table, tenant)), attributes);
}

function part(title, ...body) {
  return html("div", { role: "group", "aria-label": title }, html("h3", {}, title), body);
}

function largest(table, profiles) {
  const row = (profile) => ({
    key: profile.tenant,
    label: [tenantLink(table.name, profile.tenant), html("small", {}, profile.largest_bucket)],
    fullness: fullnessOf(profile.largest, table.target),
    detail: `${profile.estimated ? "~" : ""}${counted(profile.largest.rows, "row")}`,
  });

  return fullnessChart(profiles.map(row));
}

function crossing(table, profiles) {
  const row = (one) => ({ ...one, key: one.tenant, label: tenantLink(table.name, one.tenant) });

  if (profiles.length === 0) return empty("None, at the pace of the last month.");
  return crossingChart(profiles.map(row));
}

function alternatives(table, plans) {
  const row = (plan) => ({
    key: plan.name,
    label: plan.name,
    fullness: fullnessOf(plan.largest, table.target),
    detail: [
      counted(plan.partitions, "partition"),
      plan.usual_queries > 0 && ` · ${counted(plan.usual_queries, "read")} for a tenant's year`,
      plan.most_queries > plan.usual_queries && `, up to ${count(plan.most_queries)}`,
    ],
  });

  return fullnessChart(plans.map(row));
}

function verdict(table, profile, me) {
  if (profile.pinned) return badge("set by hand");
  if (!profile.would_change) return badge("in place", "good");
  if (me.role !== "admin") return badge("advised", "busy");

  const label = `Apply to ${tenantName(profile.tenant)}`;
  return applyButton("Apply", table, profile.tenant, { "aria-label": label });
}

function busiest(table, profiles, me) {
  const row = (profile) => {
    const about = profile.estimated ? "~" : "";
    const cells = [
      tenantLink(table.name, profile.tenant),
      about + count(profile.monthly.rows),
      about + bytes(profile.monthly.bytes),
      cut(profile),
      verdict(table, profile, me),
    ];

    return html("tr", {}, cells.map((cell) => html("td", {}, cell)));
  };

  const titles = ["Tenant", "Rows a month", "Size a month", "Needs", "Advice"];
  return grid("Busiest tenants", titles, profiles.map(row));
}

function report(table, advice, me) {
  const { total, tenants } = advice;

  if (tenants === 0) return empty("The table has no rows to measure.");
  return [
    html(
      "div",
      { class: "summary" },
      html(
        "p",
        {},
        `${advice.estimated ? "About " : ""}${counted(total.rows, "row")}, ${bytes(total.bytes)}, `,
        `of ${counted(tenants, "tenant")}.`,
        !advice.complete && " Only a sample was measured, so a large tenant may be missing.",
      ),
      me.role === "admin" && applyButton("Apply to all", table, undefined, { class: "primary" }),
    ),
    html(
      "div",
      { class: "columns" },
      part("Largest as stored", largest(table, advice.largest)),
      html(
        "div",
        {},
        part("Widths that tenants need", widthChart(advice.widths)),
        part("Crossing, at last month's pace", crossing(table, advice.crossing)),
      ),
    ),
    part("Largest partition under each plan", alternatives(table, advice.alternatives)),
    part("Largest monthly volumes", busiest(table, advice.busiest, me)),
  ];
}

export function advicePanel(table, me, signal) {
  const body = html("div", {}, hint("Measuring reads the table for up to ten seconds."));
  const measure = async () => {
    if (body.ariaBusy) return;

    body.ariaBusy = "true";
    patch(body, loading("Measuring…"));
    try {
      patch(body, report(table, await get(tablePath(table, "/advice"), {}, signal), me));
    } catch (error) {
      patch(body, failure(error.message, measure));
    }
    body.ariaBusy = null;
  };

  const about = "The width that each tenant needs, from the rows that are stored";
  return panel({ title: "Advice", about, tools: button("Measure", measure) }, body);
}
