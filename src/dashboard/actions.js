// Asks the operator to confirm an action, runs it, and shows the outcome.

import { html } from "./dom.js";
import { button } from "./widgets.js";

const NOTICE_TIME = 6000;
const underWay = new Set();

/** Resolves to whether the operator agreed. The button that cancels has the focus at first. */
export function confirm({ title, text, verb, dangerous = false }) {
  const dialog = html(
    "dialog",
    { "aria-label": title },
    html("h2", {}, title),
    html("p", {}, text),
    html(
      "div",
      { class: "buttons" },
      button("Cancel", () => dialog.close(), { autofocus: true }),
      button(verb, () => dialog.close("agreed"), { class: dangerous ? "danger" : "primary" }),
    ),
  );

  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "agreed");
    };
  });
}

/** A failure stays until it is dismissed. */
function notify(text, failed) {
  const notice = html(
    "div",
    { class: failed ? "notice bad" : "notice good", role: failed && "alert" },
    html("span", {}, text),
    failed && button("Dismiss", () => notice.remove()),
  );

  document.getElementById("notices").append(notice);
  if (!failed) setTimeout(() => notice.remove(), NOTICE_TIME);
}

/** Runs `work`, which may give a sentence to show. A second click meanwhile does nothing. */
export async function act(key, work) {
  if (underWay.has(key)) return;

  underWay.add(key);
  try {
    const outcome = await work();
    if (outcome) notify(outcome, false);
  } catch (error) {
    notify(error.message, true);
  } finally {
    underWay.delete(key);
  }
}
