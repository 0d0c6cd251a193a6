// Answers "can I trust my numbers?" in one line.

import { fails } from "../checks/problems.js";
import { address } from "../router.js";
import { isAdmin } from "../session.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { notice, tiles } from "../ui/widgets.js";
import { count, number } from "../ui/words.js";
import { currentAsOf, needsAttention, tally, total } from "./health.js";

/** @import {Flow, Lake, Status} from "../types.js" */

/**
 * @param {Flow[]} flows Those that are configured.
 * @param {number} failing Checks.
 * @param {number} problems Of the flows, and of what keeps them current.
 * @param {Lake[]} lakes Those that need attention.
 * @returns {[tone: string, headline: string, detail: string]}
 */
function judge(flows, failing, problems, lakes = []) {
  const troubled = flows.filter(needsAttention).length;
  const unloaded = flows.filter((flow) => flow.health === "new").length;
  const all = count(flows.length, "flow");
  if (troubled > 0) {
    const headline = `${number(troubled)} of ${all} ${troubled === 1 ? "needs" : "need"} attention`;
    return [tally(flows)[0].health, headline, `${troubled === 1 ? "Its" : "Their"} numbers may be old or incomplete.`];
  }
  if (failing > 0) {
    const headline = `${count(failing, "check")} ${failing === 1 ? "does" : "do"} not pass`;
    return ["held", headline, "No flow has failed, but the rows may not be as they should."];
  }
  if (lakes.length > 0) {
    const headline = lakes.length === 1 ? `The lake ${lakes[0].lake} needs` : `${count(lakes.length, "lake")} need`;
    const tone = lakes.some(({ health }) => health === "failing") ? "failing" : "held";
    return [tone, `${headline} attention`, "No flow has failed, but what others read there may be old."];
  }
  if (problems > 0) return ["held", "A schedule needs attention", "No flow has failed, but tables may fall behind."];
  const start = isAdmin() ? "Start with Run all." : "An admin can start the first load.";
  if (unloaded === flows.length) return ["new", "Nothing is loaded yet", start];
  if (unloaded > 0) {
    return [
      "new",
      `${number(unloaded)} of ${all} ${unloaded === 1 ? "is" : "are"} not loaded yet`,
      "The rest are healthy.",
    ];
  }
  const headline = flows.length === 1 ? "The flow is healthy" : `All ${all} are healthy`;
  return ["ok", headline, "Nothing has failed, is held or has gone stale."];
}

/**
 * For a page of numbers, which look the same whatever has failed. Undefined while nothing has.
 * @param {Status} status
 */
export function caveat({ flows, checks }) {
  if (!flows.some(needsAttention) && !checks.some(fails)) return undefined;
  const configured = flows.filter((flow) => flow.configured);
  const [tone, headline, detail] = judge(configured, checks.filter(fails).length, 0);
  const link = h("a", { href: address("flows") }, "See the problems");
  return notice(tone === "failing" ? tone : "held", headline, detail, link);
}

/**
 * @param {Status} status
 * @param {number} problems
 */
export function verdict({ flows, checks, lakes }, problems) {
  const configured = flows.filter((flow) => flow.configured);
  const behind = lakes?.filter(needsAttention);
  const [tone, headline, detail] = judge(configured, checks.filter(fails).length, problems, behind);
  const mark = icon(tone === "ok" ? "check" : tone === "new" ? "schedules" : "alert");
  return h(
    "section",
    { class: `verdict card ${tone}` },
    h("div", { role: "status" }, mark, h("div", {}, h("h2", {}, headline), h("p", { class: "muted" }, detail))),
    tiles([
      ["Live rows", number(total(flows, "live"))],
      ["Deleted rows", number(total(flows, "deleted"))],
      ["Current as of", currentAsOf(configured)],
    ]),
  );
}
