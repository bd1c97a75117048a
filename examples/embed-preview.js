// A preview for a product's own admin page. Bundle it as any other module.
import { compile } from "toolrank";

/**
 * Lists what one person's model would get.
 * @param {HTMLElement} list
 * @param {{ policy: string, builtins: import("toolrank").Builtin[], tools: import("toolrank").Tool[] }} data
 * @param {import("toolrank").Identity} person
 */
export function showPreview(list, { policy, builtins, tools }, person) {
  const access = compile(policy, { builtins }).for(person);
  list.replaceChildren();
  for (const tool of access.filter(tools)) {
    const item = list.appendChild(document.createElement("li"));
    item.textContent = `${tool.name}: ${access.explain(tool).summary}`;
  }
}
