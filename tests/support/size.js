// A seeded test or a matrix runs a part of itself in `npm test`, and all of itself in the release run.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

// scripts/test.js finds the files to run again by this import, so one that only a helper makes would be missed.
assert.ok(
  readFileSync(process.argv[1], "utf8").includes('support/size.js"'),
  "Import support/size.js from the test file itself.",
);

const isFullSize = process.env.TOOLRANK_FULL_TESTS === "1";

/** Gives `full` in the release run, and `quick` otherwise. */
export const sized = (quick, full) => (isFullSize ? full : quick);
