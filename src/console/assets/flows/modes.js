// The ways in which a flow can run.

/**
 * @param {import("../types.js").Flow | undefined} flow None for a name that stands for several, to which any mode may apply.
 * @returns {import("../ui/fields.js").Choice[]}
 */
export function modesOf(flow) {
  return [
    { value: "", label: "As configured", hint: `Its own ${flow?.load} load` },
    { value: "full", label: "Full", hint: "Read everything again" },
    {
      value: "window",
      label: "Window",
      hint: `Reload a period of ${flow?.window_column ?? "its window_column"}`,
      refusal: flow && !flow.window_column && "Needs a window_column",
    },
    {
      value: "sweep",
      label: "Sweep",
      hint: "Soft-delete the rows that the source has deleted",
      refusal: flow?.key.length === 0 && "Needs a key",
    },
    { value: "verify", label: "Verify", hint: "Compare with the source, row by row" },
  ];
}

/**
 * What giving no period means in this mode. Undefined if the mode takes none.
 * @param {string} mode
 * @param {import("../types.js").Flow | undefined} flow
 */
export function defaultPeriod(mode, flow) {
  if (mode === "window") return "The flow's own window";
  return mode === "verify" && (!flow || flow.window_column) ? "Everything" : undefined;
}
