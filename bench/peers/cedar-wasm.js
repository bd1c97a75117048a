import { preparsePolicySet } from "@cedar-policy/cedar-wasm/nodejs";

export { statefulIsAuthorized } from "@cedar-policy/cedar-wasm/nodejs";

/** @type {(id: string, text: string) => void} */
export function preparse(id, text) {
  const answer = preparsePolicySet(id, { staticPolicies: text });
  if (answer.type !== "success") throw new Error(`Cedar failed: ${JSON.stringify(answer.errors)}`);
}
