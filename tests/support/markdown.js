import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const pages = [
  "README.md",
  ...readdirSync(join(root, "docs"), { recursive: true })
    .filter((file) => file.endsWith(".md"))
    .map((file) => join("docs", file)),
];

/** A page's code blocks. `from` is the file that a comment above the block says it is taken from. */
export function codeBlocks(page) {
  const text = readFileSync(join(root, page), "utf8");
  const blocks = text.matchAll(/^(?:<!-- from (\S+) -->\n+)?```(\w*)(.*)\n([^]*?)^```$/gm);
  return [...blocks].map(({ 1: from, 2: language, 3: label, 4: code, index }) => ({
    from,
    language,
    label: label.trim(),
    code,
    line: text.slice(0, index).split("\n").length,
  }));
}
