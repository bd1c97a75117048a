// A small policy for tests that are about something other than the ranking.

export const ada = { id: "ada", roles: ["staff"] };
export const read = { connector: "docs", name: "read", description: "Reads a page" };
export const send = { connector: "docs", name: "send", description: "Sends a page" };

export const builtins = [
  { name: "clock", decision: "allow" },
  { name: "fetch", decision: "allow", tightenable: true },
  { name: "save", decision: "approval", rememberable: true },
  { name: "upload", decision: "approval", rememberable: true, tightenable: true },
  { name: "erase", decision: "approval" },
];
export const builtin = (name) => ({ connector: "builtin", name });

export const ruleOn = ({ connector, name }, decision) => ({
  scope: "global",
  target: { connector, tool: name },
  decision,
});

/** Staff have the connector `docs`. Further rules start at index 1. */
export const policyWith = (...rules) => ({
  version: 1,
  connectors: [{ id: "docs" }],
  roles: [{ id: "staff" }],
  rules: [{ scope: { role: "staff" }, target: { connector: "docs" }, decision: "allow" }, ...rules],
});

/** The error that a function throws. */
export function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error("Nothing was thrown.");
}
