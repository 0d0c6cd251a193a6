// The checks whose last result was no success.

import { call, checkPath } from "../api.js";
import { refreshNow } from "../live.js";
import { address } from "../router.js";
import { isAdmin } from "../session.js";
import { action } from "../ui/action.js";
import { h } from "../ui/dom.js";
import { relative } from "../ui/words.js";

/** @import {Check, Trouble} from "../types.js" */

/** @param {Check} check */
export const fails = ({ last_result: last }) => Boolean(last && last.status !== "success");

/** @param {string} check */
export const checkLink = (check) => h("a", { class: "name", href: address("checks", check) }, check);

/** @param {string} check */
export const test = (check) => call("POST", `${checkPath(check)}/test`).then(refreshNow);

/** @param {string} check */
export const testButton = (check) =>
  isAdmin() && action("Test now", `test check ${check}`, () => test(check), { "aria-label": `Test ${check}` });

/**
 * @param {Check[]} checks
 * @returns {Trouble[]}
 */
export function checkTroubles(checks) {
  return checks.filter(fails).map(({ check, last_result: last }) => {
    const [href, isHeld] = [address("checks", check), last?.status === "held"];
    return {
      key: `check ${check}`,
      health: isHeld ? "held" : "failing",
      title: ["The check ", checkLink(check), isHeld ? " found rows" : " could not run"],
      cause: `${last?.message}\ntested ${relative(last?.started_at ?? "")}`,
      actions: [isHeld && h("a", { href }, "See the rows"), testButton(check)],
    };
  });
}
