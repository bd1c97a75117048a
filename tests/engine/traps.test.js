// Makes the real module trap, by spoiling its memory, at each way into it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compile, createGuard, edit } from "toolrank";
import { ada, builtin, builtins, policyWith, ruleOn, send } from "../support/sample.js";

let instances = 0;
let trapAt = Infinity;
WebAssembly.Instance = class extends WebAssembly.Instance {
  get exports() {
    instances++;
    const real = super.exports;
    const wrap =
      (run) =>
      (...args) => {
        if (--trapAt !== 0) return run(...args);
        new Uint8Array(real.memory.buffer).fill(0xff);
        // The allocator now follows wild pointers.
        real.__wbindgen_malloc(1 << 20, 1);
        throw new Error("The spoilt module did not trap.");
      };
    return Object.fromEntries(
      Object.entries(real).map(([name, value]) => [name, typeof value === "function" ? wrap(value) : value]),
    );
  }
};

const FAILED = { decision: "block", reason: "policy_unavailable", rule: null };
const ASKS = { decision: "approval", reason: "global_approval", rule: 1 };
const document = policyWith(ruleOn(send, "approval"));

/** Traps at the first call into wasm, then at the second, until the work needs no more. */
async function atEachCall(prepare, check) {
  let call = 1;
  for (; ; call++) {
    const subject = prepare();
    trapAt = call;
    const result = await subject();
    const trapped = trapAt <= 0;
    trapAt = Infinity;
    if (!trapped) break;
    const before = instances;
    await check(result, subject);
    assert.ok(instances - before <= 1);
  }
  assert.ok(call > 3 && instances > 3);
}

test("a trap blocks that decision, and the same access works at the next", async () => {
  await atEachCall(
    () => {
      const access = compile(document).for({ ...ada, grants: [{ connector: "docs", tool: "other" }] });
      return () => access.decide(send);
    },
    (verdict, again) => assert.deepEqual([verdict, again()], [FAILED, ASKS]),
  );
});

test("a trap blocks a call that has conditions, whichever way its arguments go in", async () => {
  const unless = [{ arg: "/size", max: 5 }];
  const conditions = [{ id: "small", target: { connector: "docs" }, decision: "approval", unless }];
  const asks = { decision: "approval", reason: "condition", rule: null, id: "small" };
  for (const size of [6, [6]]) {
    await atEachCall(
      () => {
        const access = compile({ ...policyWith(), conditions }).for(ada);
        return () => access.decide(send, { args: { size } });
      },
      (verdict, again) => assert.deepEqual([verdict, again()], [FAILED, asks]),
    );
  }
});

test("explain blocks too, and says what failed", async () => {
  await atEachCall(
    () => {
      const access = compile(document).for(ada);
      return () => access.explain(send);
    },
    ({ reason, summary }, again) => {
      assert.equal(reason, "policy_unavailable");
      assert.match(summary, /engine failed: RuntimeError/);
      assert.equal(again().reason, "global_approval");
    },
  );
});

test("a guard reports the trap, runs nothing that needs approval, and recovers", async () => {
  const errors = [];
  await atEachCall(
    () => {
      const guard = createGuard({
        loadPolicy: () => document,
        builtins,
        onError: (error) => errors.push(error),
      });
      return async (tool = send) =>
        (await guard.run({ identity: ada, tool, args: {}, callId: "c".repeat(2000) }, () => "ran")).status;
    },
    async (status, again) => {
      assert.notEqual(status, "done");
      assert.equal(await again(), "pending");
      assert.equal(await again(builtin("clock")), "done");
    },
  );
  assert.ok(errors.length > 3);
  for (const error of errors) assert.match(error.message, /engine failed/);
});

test("a trap fails an edit, and the new instance gains the extension again", async () => {
  const addGuest = (policy) => edit(policy, [{ op: "add_role", role: { id: "guest" } }]).text;
  const expected = addGuest(compile(document));
  await atEachCall(
    () => {
      const policy = compile(document);
      return () => {
        try {
          return addGuest(policy);
        } catch (error) {
          return error.message;
        }
      };
    },
    (message, again) => {
      assert.match(message, /engine failed: RuntimeError/);
      assert.equal(again(), expected);
    },
  );
});
