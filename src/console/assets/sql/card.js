// One saved query on the dashboard, with the time of its data.

import { ApiError, query } from "../api.js";
import { h, patch, region } from "../ui/dom.js";
import { failure, loading, moment } from "../ui/widgets.js";
import { clock } from "../ui/words.js";
import { figures, fitChart, resultView } from "./result.js";

/** @import {Child, Result, SavedQuery} from "../types.js" */

/** @param {SavedQuery} stored */
export function queryCard({ name, sql, chart: wish }) {
  /** @type {{at: string, result?: Result, error?: unknown} | undefined} */
  let answer;
  /** @type {string | undefined} The runs that the answer takes into account. */
  let seen;
  /** @type {string | undefined} */
  let askedAt;
  const gone = new AbortController();
  let turn = new AbortController();

  const body = region("answer", () => {
    if (!answer) return loading();
    if (!answer.result) return h("div", { class: "padded" }, failure(answer.error));
    const chart = fitChart(wish, answer.result.columns);
    return (chart.kind === "table" && figures(answer.result)) || resultView(answer.result, chart);
  });
  const foot = region("foot small", () => [
    answer && [`${answer.result ? "As of" : "Tried at"} ${clock(answer.at)}, `, moment(answer.at)],
    askedAt && `${answer ? " · asking again" : "Asking"} since ${clock(askedAt)}`,
    !answer && !askedAt && "Waiting for its turn",
  ]);
  const header = h("header");
  body.redraw();

  const card = {
    element: h("section", { class: "card", "data-key": name, "aria-label": name }, header, body.element, foot.element),
    /** How long its query last took, in milliseconds. */
    took: 0,
    redraw: body.redraw,
    drop: () => gone.abort(),
    giveWay: () => turn.abort(),
    /** @param {string} now */
    isDue: (now) => !askedAt && seen !== now,

    /** @param {Child} head */
    show(head) {
      patch(header, head);
      foot.redraw();
    },

    /**
     * Says whether more may be asked at once, as not while the server is away.
     * @param {string} now
     */
    async ask(now) {
      const at = (askedAt = new Date().toISOString());
      turn = new AbortController();
      foot.redraw();
      /** @type {NonNullable<typeof answer>} */
      const got = await query(sql, AbortSignal.any([gone.signal, turn.signal])).then(
        (result) => ({ at, result }),
        (error) => ({ at, error }),
      );
      const took = Date.now() - Date.parse(at);
      // Only a fault of the query itself, or its time limit, is worth keeping until the next run.
      const isKept = Boolean(got.result) || (got.error instanceof ApiError && [400, 409].includes(got.error.status));
      const gaveWay = !isKept && turn.signal.aborted;
      [seen, askedAt, card.took] = [isKept ? now : undefined, undefined, gaveWay ? Math.max(took, card.took) : took];
      if (!gaveWay) answer = got;
      body.redraw();
      foot.redraw();
      return isKept || gaveWay;
    },
  };
  return card;
}
