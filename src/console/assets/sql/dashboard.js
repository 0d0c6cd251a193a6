// The Dashboard page: every saved query, asked again when a run ends.

import { call, savedPath, send } from "../api.js";
import { caveat } from "../flows/verdict.js";
import { runsSeen } from "../live.js";
import { address, go } from "../router.js";
import { isAdmin } from "../session.js";
import { confirm } from "../ui/dialog.js";
import { h, patch } from "../ui/dom.js";
import { toastFailure } from "../ui/toast.js";
import { button, empty, iconButton, pageHead } from "../ui/widgets.js";
import { queryCard } from "./card.js";
import { turns } from "./turns.js";

/** @import {Child, Place, SavedQuery, View} from "../types.js" */

/**
 * @param {Place} place
 * @returns {View}
 */
export function dashboardView({ signal }) {
  const element = h("div", { class: "stack" });
  /** @type {SavedQuery[]} */
  let saved = [];
  /** @type {Map<string, ReturnType<typeof queryCard>>} */
  let cards = new Map();
  let [runs, refreshes] = ["", 0];
  /** @type {Child} */
  let doubt;
  const now = () => `${refreshes} ${runs}`;
  const askDue = turns(
    () => (signal.aborted ? [] : [...cards.values()].filter((card) => card.isDue(now()))),
    (card) => card.ask(now()),
  );

  async function reload() {
    saved = await call("GET", "/saved-queries");
    const old = cards;
    cards = new Map();
    saved.forEach((stored, index) => {
      const key = JSON.stringify([stored.name, stored.sql, stored.chart]);
      const card = old.get(key) ?? queryCard(stored);
      old.delete(key);
      cards.set(key, card);
      card.show(head(stored, index));
    });
    for (const card of old.values()) {
      card.drop();
      card.element.remove();
    }
    const askAgain = () => void (refreshes++, askDue());
    const advice =
      isAdmin() && h("p", {}, "Write one on the ", h("a", { href: address("sql") }, "SQL"), " page, and save it.");
    patch(
      element,
      pageHead("Dashboard", "The saved queries. They follow each run.", cards.size > 0 && button("Refresh", askAgain)),
      cards.size > 0 && doubt,
      cards.size > 0 ? grid : h("div", { class: "card" }, empty("No saved queries yet", advice)),
    );
    patch(grid, ...[...cards.values()].map((card) => card.element));
    askDue();
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  async function move(from, to) {
    const moved = saved.toSpliced(from, 1).toSpliced(to, 0, saved[from]);
    for (const [place, { name, order }] of moved.entries()) {
      if (order !== place) await send("PATCH", savedPath(name), { order: place });
    }
    await reload();
  }

  /**
   * @param {SavedQuery} stored
   * @param {number} index
   */
  function head({ name, sql }, index) {
    const remove = () =>
      confirm({
        title: `Delete ${name}?`,
        text: h("pre", {}, sql),
        action: "Delete the query",
        submit: () => send("DELETE", savedPath(name)).then(reload),
      });
    /** @param {number} by */
    const shift = (by) => () => move(index, index + by).catch(toastFailure);
    const tools = [
      iconButton("left", `Move ${name} earlier`, shift(-1), index === 0),
      iconButton("right", `Move ${name} later`, shift(1), index === saved.length - 1),
      iconButton("edit", `Edit ${name}`, () => go(address("sql", name))),
      iconButton("close", `Delete ${name}`, remove),
    ];
    return [h("h2", {}, name), isAdmin() && h("div", { class: "order" }, tools)];
  }

  const grid = h("div", { class: "dashboard" });
  signal.addEventListener("abort", () => cards.forEach((card) => card.drop()));
  // A chart's labels are chosen for the window's width.
  addEventListener("resize", () => cards.forEach((card) => card.redraw()), { signal });
  return {
    element,
    refresh(status) {
      [runs, doubt] = [runsSeen(status), caveat(status)];
      return reload();
    },
  };
}
