// Shows the page that the address names, and keeps it up to date.

import { showAlerts } from "./alerts.js";
import { keepLive, listen } from "./live.js";
import { PAGES } from "./pages.js";
import { address, here } from "./router.js";
import { showSession } from "./session.js";
import { byQuery, h, patch } from "./ui/dom.js";
import { icon } from "./ui/icons.js";
import { failure, loading } from "./ui/widgets.js";

/** @import {Status, View} from "./types.js" */

const main = byQuery("main");
let visit = { path: "", leave: new AbortController(), refresh: async () => {} };
/** @type {Status | undefined} */
let latest;
/** @type {Map<string, number>} How far each page was scrolled when it was left. */
const scrolled = new Map();

async function navigate() {
  const { page: name, item } = here();
  const page = PAGES.find((each) => each.name === name) ?? PAGES[0];
  const path = address(page.name, item);
  // Only an entry of the history that was visited before has a state.
  const isReturn = history.state !== null;
  history.replaceState({}, "");
  if (path === visit.path) return visit.refresh();

  scrolled.set(visit.path, scrollY);
  document.title = [item, page.title, "mirrorpond"].filter(Boolean).join(" · ");
  document.querySelector("dialog")?.close();
  patch(
    byQuery("nav"),
    PAGES.map((each) => {
      const isCurrent = each.name === (page.under ?? page.name);
      const attributes = { href: address(each.name), "aria-current": isCurrent && "page" };
      return each.icon && h("a", attributes, icon(each.icon), each.title);
    }),
  );
  visit.leave.abort();
  const leave = new AbortController();
  const view = page.open({
    item,
    signal: leave.signal,
    get params() {
      return here().params;
    },
  });
  const isFirst = !visit.path;
  visit = { path, leave, refresh: show(view) };
  // Else a keyboard would be left nowhere, when the link that it followed is gone.
  if (!isFirst && document.activeElement === document.body) main.focus({ preventScroll: true });
  await visit.refresh();
  return scrollTo(0, (isReturn && scrolled.get(path)) || 0);
}

/**
 * @param {View} view
 * @returns {() => Promise<void>} Refreshes it, now or as soon as the refresh under way has ended.
 */
function show(view) {
  const trouble = h("div", { class: "stack" }, loading());
  main.replaceChildren(trouble, view.element);
  let [busy, wanted] = [false, false];
  return async () => {
    wanted = true;
    while (latest && wanted && !busy && view.element.isConnected) {
      [busy, wanted] = [true, false];
      try {
        await view.refresh(latest);
        patch(trouble);
      } catch (error) {
        patch(trouble, failure(error));
      }
      busy = false;
    }
  };
}

listen(showAlerts);
listen(showSession);
listen((status) => {
  if (!status) return;
  latest = status;
  const facts = [`mirrorpond ${status.version}`, status.config.path, `PostgreSQL endpoint ${status.serve.postgres}`];
  patch(byQuery("footer"), facts.join(" · "));
  visit.refresh();
});
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
navigate();
keepLive();
