// A tenant's buckets: the timeline with the chosen one's figures, and their spread over nodes.

import { get, tablePath } from "./api.js";
import { bar, chart, fullnessTone } from "./bars.js";
import { html } from "./dom.js";
import { Feed } from "./feed.js";
import { bytes, counted, cut, moment, percent } from "./format.js";
import { bucketFullness, bucketKey, bucketSize, timeline } from "./timeline.js";
import { badge, button, empty, hint, live, panel } from "./widgets.js";

const NARROWEST = 320;

function figures(bucket, target) {
  const fullness = bucketFullness(bucket, target);
  const [from, to] = [bucket.from, bucket.to].map((time) => (time ? moment(time) : "…"));

  return html(
    "p",
    { class: "figures" },
    html("strong", {}, bucket.bucket),
    html("span", {}, `${from} to ${to} UTC`),
    html("span", {}, cut(bucket)),
    html("span", {}, bucketSize(bucket)),
    bucket.measured !== "unknown" &&
      badge(`${percent(fullness)} of target`, fullnessTone(fullness)),
    bucket.split && badge("part of a split"),
  );
}

function drawSpread({ buckets }) {
  const partitions = buckets.flatMap((bucket) =>
    bucket.nodes.map((node) => ({ node, bytes: bucket.bytes / bucket.nodes.length })),
  );
  const sum = (list) => list.reduce((total, partition) => total + partition.bytes, 0);
  const total = sum(partitions) || 1;
  const row = ([node, held]) => ({
    key: node,
    label: node,
    picture: bar(sum(held) / total, "busy"),
    figure: percent(sum(held) / total),
    detail: `${counted(held.length, "partition")} · ${bytes(sum(held))}`,
  });

  if (buckets.length === 0) return hint("There is nothing to spread.");
  if (partitions.length === 0) return hint("On SQLite, every partition is in the one file.");

  const byNode = [...Map.groupBy(partitions, ({ node }) => node)];
  return chart(byNode.sort(([one], [other]) => one.localeCompare(other)).map(row));
}

export function bucketPanels(table, tenant, signal) {
  const ends = []; // the `to` of each earlier page that has been opened
  const load = () => get(tablePath(table, "/buckets"), { tenant, to: ends.at(-1) }, signal);
  const feed = new Feed(signal, 3000, load);
  let chosenKey = null;
  let breadth = NARROWEST;

  const choose = (bucket) => {
    chosenKey = bucketKey(bucket);
    feed.redraw();
  };
  const turn = (label, change) => {
    const onclick = () => {
      change();
      feed.refresh();
    };

    return button(label, onclick, { "data-key": label });
  };
  const draw = ({ buckets, earlier }) => {
    const found = buckets.findIndex((bucket) => bucketKey(bucket) === chosenKey);
    const chosen = found < 0 ? buckets.length - 1 : found;
    const pages = html(
      "div",
      { class: "buttons" },
      earlier && turn("Earlier", () => ends.includes(earlier) || ends.push(earlier)),
      ends.length > 0 && turn("Later", () => ends.pop()),
    );

    if (buckets.length === 0) return [empty("This tenant has no buckets."), pages];
    return [
      timeline({ buckets, target: table.target, breadth, chosen, choose }),
      html("div", { class: "summary" }, figures(buckets[chosen], table.target), pages),
    ];
  };

  const body = live(feed, draw);
  const observer = new ResizeObserver(() => {
    if (breadth === Math.max(body.clientWidth, NARROWEST)) return;

    breadth = Math.max(body.clientWidth, NARROWEST);
    requestAnimationFrame(() => feed.redraw());
  });
  observer.observe(body);
  signal.addEventListener("abort", () => observer.disconnect());

  const about = "Height is bytes, slices are shards, the band is the width; // skips empty time";
  return {
    timeline: panel({ title: "Buckets", about }, body),
    spread: panel(
      { title: "Spread over nodes", about: "Bytes of the buckets above, by first replica" },
      live(feed, drawSpread),
    ),
  };
}
