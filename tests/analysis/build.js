// Short ways to write the policies in these tests.
import { compile } from "toolrank";

const targetOf = (text) => {
  const [connector, tool] = text.split(" ");
  return text.startsWith("#") ? { category: text.slice(1) } : { connector, ...(tool && { tool }) };
};

/** A target is "connector", "connector tool" or "#category". */
export const everyone = (decision, target) => ({ scope: "global", target: targetOf(target), decision });
export const forRole = (role, decision, target) => ({ scope: { role }, target: targetOf(target), decision });
export const toolsOf = (connector, names) => names.split(" ").map((name) => ({ connector, name }));

export function policyWith(rules, { builtins, ...rest } = {}) {
  const connectors = [{ id: "approvals", categories: ["money"] }];
  return compile(
    { version: 1, connectors, roles: [{ id: "finance" }, { id: "intern" }], rules, ...rest },
    { builtins },
  );
}

/** For `assert.throws`: an InputError at one path. */
export const refusal = (path, message) => (error) =>
  error.name === "InputError" && error.issues[0].path === path && message.test(error.issues[0].message);
