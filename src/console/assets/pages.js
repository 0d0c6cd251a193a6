// The console's pages.

import { catalogView } from "./catalog/view.js";
import { checkView, checksView } from "./checks/view.js";
import { flowView } from "./flows/page.js";
import { flowsView } from "./flows/view.js";
import { runView } from "./runs/detail.js";
import { runsView } from "./runs/view.js";
import { schedulesView } from "./schedules/view.js";
import { dashboardView } from "./sql/dashboard.js";
import { sqlView } from "./sql/view.js";

/** @import {Place, View} from "./types.js" */
/** @import {Icon} from "./ui/icons.js" */

/**
 * One without an icon is not in the menu, and counts as a part of the page that it is `under`.
 * @type {{name: string, icon?: Icon, under?: string, title: string, open: (place: Place) => View}[]}
 */
export const PAGES = [
  { name: "flows", icon: "flows", title: "Flows", open: (place) => (place.item ? flowView(place) : flowsView(place)) },
  { name: "catalog", under: "flows", title: "Add tables", open: catalogView },
  { name: "schedules", icon: "schedules", title: "Schedules", open: schedulesView },
  { name: "runs", icon: "runs", title: "Runs", open: (place) => (place.item ? runView(place) : runsView(place)) },
  { name: "checks", icon: "check", title: "Checks", open: (place) => (place.item ? checkView(place) : checksView()) },
  { name: "sql", icon: "sql", title: "SQL", open: sqlView },
  { name: "dashboard", icon: "dashboard", title: "Dashboard", open: dashboardView },
];
