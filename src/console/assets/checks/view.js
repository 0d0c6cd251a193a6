// The Checks page: every check's last result, or one check with the rows that it returns.

import { call, checkPath } from "../api.js";
import { runsSeen } from "../live.js";
import { address } from "../router.js";
import { isAdmin } from "../session.js";
import { download } from "../sql/download.js";
import { resultView } from "../sql/result.js";
import { action } from "../ui/action.js";
import { h, patch, region } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { request } from "../ui/request.js";
import { table } from "../ui/table.js";
import { badge, empty, missing, moment, pageHead } from "../ui/widgets.js";
import { count, plain } from "../ui/words.js";
import { checkLink, fails, test, testButton } from "./problems.js";

/** @import {Check, Place, Result, View} from "../types.js" */

/** @param {Check} check */
function light({ last_result: last }) {
  if (!last) return badge("new", "not tested");
  return badge(last.status, last.status === "success" ? "passed" : last.status);
}

/** @type {import("../ui/table.js").TableColumn<Check>[]} */
const COLUMNS = [
  { title: "Check", class: "lead", cell: ({ check }) => checkLink(check) },
  { title: "Result", cell: light },
  { title: "Found", class: "prose", cell: ({ last_result: last }) => (last ? plain(last.message ?? "no rows") : "–") },
  { title: "Tested", class: "age", cell: ({ last_result: last }) => (last ? moment(last.started_at) : "never") },
  { title: "", class: "end", cell: ({ check }) => testButton(check) },
];

/** @returns {View} */
export function checksView() {
  const element = h("div", { class: "stack" });
  return {
    element,
    refresh({ checks, config }) {
      const testAll = async () => {
        for (const { check } of checks) await test(check);
      };
      const all = action([icon("play"), "Test all"], "test all", testAll, { class: "primary" });
      const worstFirst = checks.toSorted((a, b) => Number(fails(b)) - Number(fails(a)));
      patch(
        element,
        pageHead("Checks", "Queries that should return no rows.", isAdmin() && checks.length > 0 && all),
        h(
          "div",
          { class: "card folding" },
          checks.length
            ? table("Checks", COLUMNS, worstFirst, ({ check }) => check)
            : empty("No checks yet", `They are written under "checks" in ${config.path}.`),
        ),
      );
    },
  };
}

/**
 * @param {Place} place
 * @returns {View}
 */
export function checkView({ item = "", signal }) {
  const top = h("div", { class: "stack" });
  /** @type {ReturnType<typeof request<Result>> | undefined} */
  let found;
  let [seen, sql] = ["", ""];
  const rows = region("card", () =>
    found?.show("Running the check…", (result) => {
      if (result.rows.length === 0) return empty("It returns no rows now");
      const title = `It returns ${result.truncated ? "over " : ""}${count(result.rows.length, "row")} now`;
      const save = action([icon("download"), "Download CSV"], `download ${sql}`, () => download(sql, item));
      // A reader is not given the SQL.
      return [h("header", {}, h("h2", {}, title), sql && save), resultView(result)];
    }),
  );
  return {
    element: h("div", { class: "stack" }, top, rows.element),
    refresh(status) {
      const check = status.checks.find((each) => each.check === item);
      rows.element.hidden = !check;
      if (!check) return patch(top, missing("check", item, address("checks")));
      const last = check.last_result;
      const result = [light(check), last && [" ", moment(last.started_at), last.message && `: ${plain(last.message)}`]];
      patch(
        top,
        pageHead(item, result, h("a", { href: address("checks") }, "All checks"), testButton(item)),
        check.sql && h("pre", { class: "card padded lines" }, check.sql),
      );
      const now = JSON.stringify([check, runsSeen(status)]);
      if (now === seen) return undefined;
      const isFirst = !seen;
      [seen, sql] = [now, check.sql];
      found = request(() => call("GET", `${checkPath(item)}/rows`, undefined, signal), rows.redraw);
      // Later, the old rows stay until the new ones have come.
      return isFirst ? rows.redraw() : undefined;
    },
  };
}
