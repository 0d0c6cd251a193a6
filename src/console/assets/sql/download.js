// Downloads a result as CSV, with its progress and a way to cancel.

import { send } from "../api.js";
import { h, patch } from "../ui/dom.js";
import { pinnedToast } from "../ui/toast.js";
import { button, notice } from "../ui/widgets.js";
import { size } from "../ui/words.js";

/**
 * The server writes the file, whole and with no cell that a spreadsheet would take for a formula.
 * @param {string} sql
 * @param {string} name
 */
export async function download(sql, name) {
  const [file, stop, panel] = [`${name}.csv`, new AbortController(), pinnedToast()];
  /** @type {(text: string, share?: {value: number, max: number}) => void} */
  const show = (text, share) => {
    const cancel = button("Cancel", () => stop.abort(), { "aria-label": "Cancel the download" });
    patch(panel, notice("running", file, [text, h("progress", { "aria-label": "Download", ...share })], cancel));
  };
  try {
    show("Running the query…");
    const response = await send("POST", "/query", { sql, format: "spreadsheet" }, stop.signal);
    const max = Number(response.headers.get("content-length"));
    let value = 0;
    const counter = new TransformStream({
      transform(chunk, out) {
        value += chunk.length;
        // A proxy that compresses drops the length.
        if (value <= max) show(`${size(value)} of ${size(max)}`, { value, max });
        else show(size(value));
        out.enqueue(chunk);
      },
    });
    const href = URL.createObjectURL(await new Response(response.body?.pipeThrough(counter)).blob());
    h("a", { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  } catch (error) {
    if (!stop.signal.aborted) throw error;
  } finally {
    panel.remove();
  }
}
