// The worked cases, compiled to wasm and run in each browser that is installed.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHROMIUM_FLAGS, findChromium, skipWithout } from "./programs.js";
import { onPath, root, run } from "./shell.js";
import { ensureWasmPack, ensureWasmToolchain } from "./toolchain.js";

/** @returns {string[]} What was skipped, and what to install for it. */
export function testInBrowsers() {
  const chromium = findChromium();
  const browsers = [
    {
      name: "Chromium",
      flag: "--chrome",
      found: chromium && onPath("chromedriver"),
      advice: "Install Chromium or Chrome, and put its chromedriver on PATH.",
      capabilities: { "goog:chromeOptions": { binary: chromium, args: CHROMIUM_FLAGS } },
    },
    {
      name: "Firefox",
      flag: "--firefox",
      // geckodriver finds Firefox by itself.
      found: onPath("geckodriver"),
      advice: "Install Firefox, and put geckodriver on PATH.",
      capabilities: {},
    },
  ];
  const skipped = [];
  for (const { name, flag, found, advice, capabilities } of browsers) {
    if (skipWithout(found, advice)) {
      skipped.push(`The Rust cases in ${name}: ${advice}`);
      continue;
    }
    ensureWasmToolchain();
    ensureWasmPack();
    console.log(`The Rust cases in ${name}`);
    const settings = join(root, "target/webdriver.json");
    mkdirSync(join(root, "target"), { recursive: true });
    writeFileSync(settings, JSON.stringify(capabilities));
    run("wasm-pack", ["test", "--headless", "--mode", "no-install", flag, "--locked", "--test", "cases"], {
      env: {
        ...process.env,
        WASM_BINDGEN_TEST_WEBDRIVER_JSON: settings,
        WASM_BINDGEN_TEST_TIMEOUT: "300",
        WASM_BINDGEN_TEST_DRIVER_TIMEOUT: "60",
      },
    });
  }
  return skipped;
}
