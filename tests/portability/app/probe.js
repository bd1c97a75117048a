// What every runtime runs: the worked cases, then the parts that lean on the host's globals.
import { runCases } from "./cases.js";
import cases from "./worked-cases.js";

export async function probe(toolrank) {
  const policy = {
    version: 1,
    connectors: [{ id: "files", unreviewed: "approval" }],
    roles: [{ id: "admin", system: true }],
  };
  const errors = [];
  const guard = toolrank.createGuard({
    loadPolicy: async () => new TextEncoder().encode(JSON.stringify(policy)),
    timeoutMs: 120_000,
    onError: (error) => errors.push(error.message),
  });
  const [tool] = toolrank.fromConnector("files", [{ name: "écrire", description: "Writes 📄" }]);
  const request = { identity: { id: "ada", roles: ["admin"] }, tool, args: { path: "a.txt" } };
  const write = ({ path }) => `wrote ${path}`;

  const asked = await guard.run(request, write);
  await guard.approve(asked.approvalId, { by: "ada" });
  const approved = { ...request, approvalId: asked.approvalId };
  const [first, second] = [await guard.run(approved, write), await guard.run(approved, write)];
  await guard.flush();
  return {
    ...(await runCases(toolrank, cases)),
    call: [asked.status, first.value, second.reason],
    fingerprint: toolrank.fingerprint(tool),
    // An administrator's function, which needs the engine's extension.
    roles: toolrank.edit(toolrank.compile(policy), [{ op: "add_role", role: { id: "guest" } }]).document
      .roles,
    errors,
  };
}
