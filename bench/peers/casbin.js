// Casbin tries its lines one by one, so each connector gets its own enforcers, as its guide to
// sharding advises: one for whether the person reaches the tool, then one for what the tool gets.
import { newEnforcer, newModelFromString } from "casbin";
import { digest } from "./digest.js";

/** @import { Document, Person } from "../workload.js" */

/**
 * The first line that matches decides. The cheap comparison comes before the role lookup.
 * @param {string[][]} lines
 * @param {string[][]} links
 */
async function enforcer(lines, links) {
  const made = await newEnforcer(
    newModelFromString(`
[request_definition]
r = sub, obj
[policy_definition]
p = sub, obj, eft, decision
[role_definition]
g = _, _
[policy_effect]
e = priority(p.eft) || deny
[matchers]
m = (p.obj == "*" || p.obj == r.obj) && (p.sub == "*" || g(r.sub, p.sub))`),
  );
  await made.addPolicies(lines);
  await made.addGroupingPolicies(links);
  return made;
}

/**
 * @param {Document} policy
 * @param {Person[]} people
 * @returns {Promise<import("./digest.js").Engine>}
 */
export async function casbin(policy, people) {
  const links = people.flatMap(({ id, roles }) => roles.map((role) => [id, role]));
  const shards = new Map();
  for (const [id, { otherwise, tools, openTo, blockedFor, baseline }] of digest(policy)) {
    const granted = people.flatMap((person) =>
      person.grants.filter((ref) => ref.connector === id).map((ref) => [person.id, ref.tool, "allow", ""]),
    );
    const reach = [
      ...[...blockedFor].map((role) => [role, "*", "deny", ""]),
      ...[...openTo].map((role) => [role, "*", "allow", ""]),
      ...[...baseline].map((name) => ["*", name, "allow", ""]),
      ...granted,
    ];
    const reviews = [...tools, ["*", otherwise]].map(([name, decision]) => ["*", name, "allow", decision]);
    shards.set(id, { reach: await enforcer(reach, links), review: await enforcer(reviews, []) });
  }
  return {
    decideEach({ id }, tools, answers) {
      tools.forEach(({ connector, name }, index) => {
        const { reach, review } = shards.get(connector);
        answers[index] = reach.enforceSync(id, name) ? review.enforceExSync(id, name)[1][3] : "block";
      });
    },
  };
}
