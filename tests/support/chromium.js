// Usage: `describe("…", { skip: withoutChromium() }, …)`, and `await launchChromium()` inside.
import { chromium } from "playwright-core";
import { CHROMIUM_FLAGS, findChromium, INSTALL_CHROMIUM, skipWithout } from "../../scripts/programs.js";

/**
 * For a test's `skip` option: `false`, or what to install. With CI=true it throws instead.
 * @returns {string | false}
 */
export function withoutChromium() {
  return skipWithout(findChromium(), INSTALL_CHROMIUM);
}

/**
 * A headless browser with an empty profile. The caller closes it.
 * @returns {Promise<import("playwright-core").Browser>}
 */
export async function launchChromium() {
  const executablePath = findChromium();
  if (executablePath === undefined) throw new Error(INSTALL_CHROMIUM);
  return chromium.launch({ executablePath, args: CHROMIUM_FLAGS });
}
