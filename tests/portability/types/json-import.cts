// An imported JSON file has widened types, such as `string` for a decision.
import { compile, createGuard } from "toolrank";
import policy from "./policy.json";

compile(policy);
createGuard({ loadPolicy: () => policy });
