import { createGuard } from "toolrank";
import { ada, builtins, policyWith, ruleOn, send } from "../support/sample.js";

/** A guard under which `send` needs approval, with a record of what it ran. */
export function setUp(options = {}) {
  let document = policyWith(ruleOn(send, "approval"));
  const [ran, events, errors] = [[], [], []];
  const guard = createGuard({
    loadPolicy: () => document,
    builtins,
    onAudit: (event) => events.push(event),
    onError: (error) => errors.push(error),
    ...options,
  });
  const request = (changes) => ({ identity: ada, tool: send, args: { to: "bo", page: 1 }, ...changes });
  const run = (changes, on = guard) => on.run(request(changes), (args) => ran.push(args));
  return {
    guard,
    ran,
    events,
    errors,
    request,
    run,
    setRules: (...rules) => (document = policyWith(...rules)),
    /** The status of a call, or its reason if it was blocked. */
    async attempt(changes, on) {
      const { status, reason } = await run(changes, on);
      return reason ?? status;
    },
    async approved(changes) {
      const { approvalId } = await run(changes);
      await guard.approve(approvalId, { by: "lee" });
      return approvalId;
    },
  };
}
