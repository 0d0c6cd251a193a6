// Who is logged in, and what they may do.

import { send } from "./api.js";
import { action } from "./ui/action.js";
import { byQuery, h, patch } from "./ui/dom.js";

/** @import {Caller} from "./types.js" */

/** @type {Caller | undefined} */
let caller;

export const isAdmin = () => caller?.role === "admin";

async function logOut() {
  await send("POST", "/logout");
  // Unsaved queries are not for whoever logs in next.
  sessionStorage.clear();
  location.reload();
}

/** @type {import("./live.js").Listener} */
export function showSession(status) {
  if (!status) return;
  caller = status.caller;
  const who = h("span", { title: `${caller.user}, ${caller.role}` }, caller.user, " ", h("small", {}, caller.role));
  patch(byQuery("#session"), who, action("Log out", "log out", logOut, { class: "quiet" }));
}
