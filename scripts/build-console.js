// The admin console: www/ to www/dist, which runs standalone, and a copy in the package.
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { root, runAside, whenChanged } from "./shell.js";

const INPUTS = [
  "www/src",
  "www/public",
  "www/index.html",
  "www/vite.config.ts",
  "pkg/dist/.stamp",
  "package-lock.json",
  "scripts/build-console.js",
];
const FONT_LICENSE = "node_modules/@fontsource-variable/inter/LICENSE";
const standalone = join(root, "www/dist");
const connected = join(root, "pkg/dist/console");

/** @returns {Promise<void>} */
export async function buildConsole() {
  await whenChanged("www/dist/.stamp", INPUTS, () => {
    console.error("Building the console");
    runAside(process.execPath, [join(root, "node_modules/vite/bin/vite.js"), "build", "www"], {
      env: { ...process.env, NODE_ENV: "production" },
    });
    // The page holds the engine and the libraries that are bundled with it.
    appendFileSync(join(standalone, "licenses.md"), `\n${readFileSync(join(root, "pkg/dist/licenses.md"))}`);
    cpSync(join(root, FONT_LICENSE), join(standalone, "font-license.txt"));
  });

  await whenChanged("pkg/dist/console/.stamp", ["www/dist/.stamp"], () => {
    rmSync(connected, { recursive: true, force: true });
    cpSync(standalone, connected, { recursive: true });
    // The page is told where its API is and never probes, so an outage cannot turn it into the sample.
    const page = readFileSync(join(standalone, "index.html"), "utf8");
    const tag = '<meta name="toolrank-api" content=';
    writeFileSync(join(connected, "index.html"), page.replace(`${tag}""`, `${tag}"api/"`));
    writeFilesModule();
  });
}

/** The same files as one module, which a host's bundler takes along. Every loader can read CommonJS. */
function writeFilesModule() {
  const files = readdirSync(connected, { recursive: true, encoding: "utf8" })
    .filter((name) => name !== ".stamp" && statSync(join(connected, name)).isFile())
    .toSorted()
    .map((name) => [
      name.replaceAll(sep, "/"),
      gzipSync(readFileSync(join(connected, name)), { level: 9 }).toString("base64"),
    ]);
  writeFileSync(
    join(connected, "files.cjs"),
    `exports.files = ${JSON.stringify(Object.fromEntries(files), null, 2)};\n`,
  );
}
