// A CommonJS copy of the built modules, for loaders such as Jest's that cannot `require` an ES module.
// Node and bundlers never take it, so that `import` and `require` share one engine there.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { transformSync } from "esbuild";

/** Jest's jsdom environment hides these two globals. */
const CODECS = `const { TextDecoder, TextEncoder } = globalThis.TextDecoder ? globalThis : process.getBuiltinModule("util");\n`;

/**
 * Writes NAME.cjs beside each entry's NAME.js, and beside each chunk that the entries reach.
 * @param {string[]} entries
 */
export function writeCommonJs(entries) {
  const reached = new Set(entries);
  for (const file of reached) {
    const source = readFileSync(file, "utf8");
    const { code } = transformSync(source, {
      format: "cjs",
      minifyWhitespace: true,
      supported: { "dynamic-import": false },
      define: { "import.meta.url": "__filename" },
    });
    const linked = code.replaceAll(/\brequire\("(\.[^"]*)\.js"\)/g, (_, path) => {
      reached.add(join(dirname(file), `${path}.js`));
      return `require("${path}.cjs")`;
    });
    const codecs = /new Text(De|En)coder\b/.test(linked) ? CODECS : "";
    // The source is strict, and `createRequire`, the only reader of its URL, also takes a path.
    writeFileSync(file.replace(/js$/, "cjs"), `"use strict";\n${codecs}${linked}`);
  }
}
