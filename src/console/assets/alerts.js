// What concerns every page: the config, the login, and whether what shows is live.

import { ApiError } from "./api.js";
import { byQuery, patch } from "./ui/dom.js";
import { button, notice, retell } from "./ui/widgets.js";
import { clock } from "./ui/words.js";

/** @import {Status} from "./types.js" */

let answeredAt = new Date().toISOString();

// No update comes then, and "just now" must not stay.
setInterval(() => document.body.classList.contains("not-live") && retell(byQuery("main")), 1000);

/** @type {import("./live.js").Listener} */
export function showAlerts(status, error) {
  if (status) answeredAt = new Date().toISOString();
  document.body.classList.toggle("not-live", !status);
  patch(byQuery("#alerts"), status ? alertsOf(status) : outage(error));
}

/** @param {Status} status */
function alertsOf({ config, unavailable }) {
  return [
    config.error && notice("failed", "The config is invalid, so the last good one stays in use", config.error),
    config.restart_needed.length > 0 &&
      notice("held", `Restart serve to apply the changes to ${config.restart_needed.join(", ")}`),
    unavailable && notice("held", "Row counts are unavailable", unavailable),
  ];
}

/** @param {unknown} error */
function outage(error) {
  if (error instanceof ApiError && error.status === 401) {
    return notice("held", "You are logged out", "The login has expired, or its password has changed.", [
      button("Log in", () => location.reload()),
    ]);
  }
  const cause = error instanceof Error ? error.message : "";
  const text = `${cause}. What you see may be out of date. The console keeps trying.`;
  return notice("failed", `Not live: no answer since ${clock(answeredAt)}`, text);
}
