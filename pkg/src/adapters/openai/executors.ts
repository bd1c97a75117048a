import type { Editor, Tool } from "@openai/agents-core";
import { type Builtin, refusal, type Toolbox } from "../toolbox.js";

/**
 * A shell or patch tool that is judged again as it runs. The SDK tells these nothing of the call
 * that they serve, so they cannot wait for an approval. Any other tool is returned as it is.
 */
export function judgedAgain(
  tool: Tool<unknown>,
  builtin: Builtin,
  open: () => Promise<Toolbox>,
): Tool<unknown> {
  async function enforce<Value>(args: unknown, execute: () => Promise<Value>): Promise<Value> {
    const outcome = await (await open()).run({ tool: builtin, args }, false, execute);
    if (outcome.status === "done") return outcome.value;
    throw new Error(refusal(outcome), { cause: outcome });
  }

  if (tool.type === "shell" && tool.shell !== undefined) {
    const { shell } = tool;
    return { ...tool, shell: { run: (action) => enforce(action, () => shell.run(action)) } };
  }
  if (tool.type !== "apply_patch") return tool;
  const editor: Editor = {
    createFile: (patch, context) => enforce(patch, () => tool.editor.createFile(patch, context)),
    updateFile: (patch, context) => enforce(patch, () => tool.editor.updateFile(patch, context)),
    deleteFile: (patch, context) => enforce(patch, () => tool.editor.deleteFile(patch, context)),
  };
  return { ...tool, editor };
}
