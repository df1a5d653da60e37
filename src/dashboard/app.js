// Finds out who is looking, and opens the view that the address names.
//
// A view is a function from a context to nodes. The context holds the route's parameters, `me`,
// and a `signal` that is aborted when the view closes.

import { Problem, get, token } from "./api.js";
import { auditView } from "./audit_view.js";
import { present } from "./dom.js";
import { showTopBar, markCurrentLink } from "./top_bar.js";
import { movesView } from "./moves_view.js";
import { currentRoute } from "./routes.js";
import { signInView } from "./sign_in_view.js";
import { tableView } from "./table_view.js";
import { homeView, tablesView } from "./tables_view.js";
import { ownEventsView, tenantView } from "./tenant_view.js";
import { failure, loading } from "./widgets.js";

const VIEWS = new Map([
  ["", homeView],
  ["tables", tablesView],
  ["table", tableView],
  ["tenant", tenantView],
  ["moves", movesView],
  ["audit", auditView],
]);

const main = document.getElementById("view");
let me = null;
let opened = new AbortController();

function show(...nodes) {
  main.replaceChildren(...present(nodes));

  const title = main.querySelector("h1")?.textContent;
  document.title = title ? `${title} · pail` : "pail";
}

function closeView() {
  opened.abort();
  opened = new AbortController();
  document.querySelector("dialog")?.close();
  return opened.signal;
}

async function openView() {
  const route = currentRoute();
  const signal = closeView();
  const view = me.tenant === null ? VIEWS.get(route.view) : ownEventsView;

  markCurrentLink(route.view);
  show(loading());
  try {
    if (!view) throw new Problem(404, "There is no such page.");

    const nodes = await view({ ...route, me, signal });
    if (!signal.aborted) show(nodes);
  } catch (error) {
    if (!signal.aborted) show(failure(error.message, openView));
  }
}

function askForToken(wasRefused) {
  me = null;
  token.forget();
  closeView();
  showTopBar(null);
  show(signInView(wasRefused, start));
  main.querySelector("input").focus();
}

async function start() {
  show(loading());
  try {
    me = await get("me");
  } catch (error) {
    if (error.status !== 401) show(failure(error.message, start));
    return;
  }
  showTopBar(me, () => askForToken(false));
  await openView();
}

window.addEventListener("unauthorized", () => {
  if (!main.querySelector(".sign-in")) askForToken(token.get() !== null);
});
window.addEventListener("hashchange", () => {
  if (!me) return;

  openView();
  main.focus({ preventScroll: true });
  window.scrollTo(0, 0);
});
start();
