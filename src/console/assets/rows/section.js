// What the sections that show a flow's table share: asking for it only when it may have changed, and paging.

import { ApiError, call, flowPath } from "../api.js";
import { address, amended } from "../router.js";
import { h, patch } from "../ui/dom.js";
import { empty } from "../ui/widgets.js";

/** @import {Child, Flow, FlowSection, Layout, Place, Result} from "../types.js" */
/** @typedef {(route: string, params: Record<string, string>) => Promise<Result>} Ask */

/**
 * @param {(layout: Layout, flow: Flow, params: URLSearchParams, ask: Ask) => Child | Promise<Child>} render
 * @returns {(place: Place) => FlowSection}
 */
export const tableSection = (render) => (place) => {
  const element = h("section", { class: "card" });
  let seen = "";
  return {
    element,
    async refresh(flow) {
      const { params, signal } = place;
      const now = JSON.stringify([`${params}`, flow.last_run?.run, flow.last_run?.status, flow.live, flow.deleted]);
      if (now === seen) return;
      seen = "";
      /** @type {(route: string, query?: Record<string, string>) => Promise<any>} */
      const ask = (route, query) =>
        call("GET", `${flowPath(flow.flow)}/${route}?${new URLSearchParams(query)}`, undefined, signal);
      try {
        patch(element, await render(await ask("columns"), flow, params, ask));
      } catch (error) {
        const isUnloaded = error instanceof ApiError && error.status === 404;
        patch(element, isUnloaded && empty("Nothing is loaded yet", "Its table shows here after its first load."));
        if (!isUnloaded) throw error;
      }
      seen = now;
    },
  };
};

/** @param {URLSearchParams} params */
export const offsetOf = (params) => Math.max(0, parseInt(params.get("offset") ?? "") || 0);

/**
 * @param {Child} words What this page holds.
 * @param {number} offset
 * @param {number} size Of a whole page.
 * @param {number | false} next The next page's offset.
 */
export function pager(words, offset, size, next) {
  /** @type {(label: string, to: number) => Child} */
  const link = (label, to) => h("a", { href: amended({ offset: Math.max(0, to) }), "data-key": label }, label);
  const links = [offset > 0 && link("Previous", offset - size), next !== false && link("Next", next)];
  return h("div", { class: "spread foot" }, h("small", {}, words), h("div", { class: "actions" }, links));
}

/**
 * To the second, in the zone that the warehouse gave it in.
 * @param {string | null} time
 */
export const toSecond = (time) => time?.replace(/\.\d+/, "");

/** @type {(time: string | null, run: string | null) => Child} */
export const timeAndRun = (time, run) => [
  `${toSecond(time)}, `,
  h("a", { href: address("runs", run ?? "") }, `run ${run}`),
];
