// A textarea over a coloured copy of its text, so that editing, undo and screen readers work as anywhere.

import { h } from "../ui/dom.js";

const KEYWORDS = new Set(
  `all and anti as asc asof between by case cast cross describe desc distinct else end except exclude exists explain
  false filter from full group having ilike in inner intersect interval is join left like limit not null nulls offset on
  or order outer over partition pivot qualify recursive right select semi show summarize then true union unpivot using
  values when where window with`.split(/\s+/),
);
const TOKEN = /(--.*|\/\*[^]*?(?:\*\/|$)|'[^']*'?|"[^"]*"?|[\p{L}\d_]+)/u;

/** @param {string} token */
function kindOf(token) {
  if (/^(--|\/\*)/.test(token)) return "comment";
  if (/^('|\d)/.test(token)) return "literal";
  return KEYWORDS.has(token.toLowerCase()) ? "keyword" : undefined;
}

/**
 * Each line as its coloured tokens. A string or a comment may span several.
 * @param {string} sql
 */
function linesOf(sql) {
  /** @type {import("../types.js").Child[][]} */
  const lines = [[]];
  for (const token of sql.split(TOKEN)) {
    const kind = kindOf(token);
    token.split("\n").forEach((piece, index) => {
      if (index > 0) lines.push([]);
      lines[lines.length - 1].push(kind ? h("span", { class: kind }, piece) : piece);
    });
  }
  return lines;
}

/**
 * @param {() => void} run
 * @param {() => void} edited
 */
export function sqlEditor(run, edited) {
  const coloured = h("pre", { "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": "SQL",
    placeholder: "SELECT …",
    spellcheck: "false",
    autocapitalize: "off",
  });
  /** @param {number} [wrong] The line with a mistake. */
  const paint = (wrong) => {
    const lines = linesOf(area.value).map((line, index) => h("div", { class: index + 1 === wrong && "wrong" }, line));
    coloured.replaceChildren(h("div", {}, lines));
    area.ariaInvalid = wrong ? "true" : null;
    coloured.querySelector(".wrong")?.scrollIntoView({ block: "nearest" });
  };
  const oninput = () => {
    paint();
    edited();
  };
  area.oninput = oninput;
  area.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  };
  /** @param {string} text Takes the place of the selection. */
  const insert = (text) => {
    area.focus();
    // Only this way can Ctrl+Z bring back what was there.
    if (document.execCommand("insertText", false, text)) return;
    area.setRangeText(text, area.selectionStart, area.selectionEnd, "end");
    oninput();
  };
  return {
    element: h("div", { class: "editor" }, h("div", {}, coloured, area)),
    text: () => area.value,
    insert,
    mark: paint,
    /** @param {string} sql */
    begin(sql) {
      area.value = sql;
      paint();
    },
    /** @param {string} sql */
    replace(sql) {
      area.select();
      insert(sql);
    },
  };
}
