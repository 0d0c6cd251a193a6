// The period of a run or of a schedule's step: its choice, and its words.

import { field, input, select, suggestions } from "./fields.js";
import { count } from "./words.js";

/** @import {Period} from "../types.js" */
/** @typedef {Record<"kind" | keyof Period, string>} PeriodDraft */

/**
 * Empty if none is given.
 * @param {Period} period
 */
export function periodWords({ past_days: past, future_days: future, month, year, from, to }) {
  if (typeof (past ?? future) === "number") {
    const sides = [past && `past ${count(past, "day")}`, future && `next ${count(future, "day")}`];
    return sides.filter(Boolean).join(" and ") || "today";
  }
  const named = `${month ?? year ?? ""}`;
  if (named) return /^\d/.test(named) ? named : `${named} ${month ? "month" : "year"}`;
  return from && to ? `${from} to ${to}` : from ? `${from} onwards` : to ? `up to ${to}` : "";
}

/**
 * @param {Period} period
 * @returns {PeriodDraft}
 */
export function periodDraft({ past_days, future_days, month, year, from, to }) {
  const days = past_days !== undefined || future_days !== undefined;
  return {
    kind: days ? "days" : month ? "month" : year ? "year" : from || to ? "range" : "",
    past_days: `${past_days ?? (days ? "" : 7)}`,
    future_days: `${future_days ?? ""}`,
    month: month ?? "current",
    year: `${year ?? "current"}`,
    from: from ?? "",
    to: to ?? "",
  };
}

/**
 * @param {PeriodDraft} draft
 * @returns {Period}
 */
export function periodOf(draft) {
  /** @param {string} text */
  const days = (text) => (text === "" ? undefined : Number(text));
  /** @type {Record<string, Period>} */
  const periods = {
    days: { past_days: days(draft.past_days), future_days: days(draft.future_days) },
    month: { month: draft.month },
    year: { year: draft.year },
    range: { from: draft.from || undefined, to: draft.to || undefined },
  };
  return periods[draft.kind] ?? {};
}

/**
 * @param {PeriodDraft} draft
 * @param {string} none What it means to give no period.
 */
export function periodFields(draft, none) {
  const kinds = [
    { value: "", label: none },
    { value: "days", label: "Days around today" },
    { value: "month", label: "A month" },
    { value: "year", label: "A year" },
    { value: "range", label: "A range of dates" },
  ];
  const days = { type: "number", min: 0, max: 99999, required: !draft.past_days && !draft.future_days };
  const date = { type: "date", required: !draft.from && !draft.to };
  /** @param {string} digits */
  const named = (digits) => ({ required: true, list: "named-periods", pattern: `${digits}|current|previous` });
  return [
    field("Period", select(draft, "kind", kinds)),
    draft.kind === "days" && [
      field("Past days", input(draft, "past_days", days), "0 is today"),
      field("Future days", input(draft, "future_days", days)),
    ],
    draft.kind === "month" &&
      field("Month", input(draft, "month", named("\\d{4}-(0[1-9]|1[0-2])")), "2026-03, current or previous"),
    draft.kind === "year" && field("Year", input(draft, "year", named("\\d{4}")), "2026, current or previous"),
    draft.kind === "range" && [
      field("From", input(draft, "from", date)),
      field("To", input(draft, "to", { ...date, min: draft.from }), "This day is included"),
    ],
    suggestions("named-periods", ["current", "previous"]),
  ];
}
