// @ts-check
// Loaded into every Node process of a gate. Jest and Vitest name their tests only when asked, and no variable asks them.
// Turborepo keeps most variables from its tasks, and lets through the one that loads this file.
"use strict";

const [, program = "", ...args] = process.argv;
const focus = process.env.AUTOLOOP_FOCUS;
const trace = process.env.AUTOLOOP_TRACE;

/** @param {RegExp} pattern */
const lacks = (pattern) => !args.some((arg) => pattern.test(arg));

if (/[\\/]jest(\.js)?$/.test(program) && lacks(/^--$/)) {
  process.argv.push("--verbose");
  if (focus && lacks(/^--(bail|coverage)/)) process.argv.push("--bail");
  if (focus && lacks(/^[^-]|^--coverage/)) process.argv.push("--findRelatedTests", focus);
  // Jest runs what it has made of each file, so only its own coverage tells their lines.
  if (trace) {
    /** @type {{ folder: string }} */
    const { folder } = JSON.parse(trace);
    if (lacks(/^--coverage(=|$)/)) process.argv.push("--coverage");
    process.argv.push("--coverageReporters=lcovonly", "--coverageThreshold={}");
    if (lacks(/^--coverageDirectory/)) process.argv.push(`--coverageDirectory=${folder}/jest-${process.pid}`);
  }
} else if (/[\\/]vitest(\.mjs)?$/.test(program) && lacks(/^--$/)) {
  // A reporter given here would take the place of those that the project has chosen.
  const fs = require("node:fs");
  const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\.\w+$/.test(name));
  const hasOwn = configs.some((name) => fs.readFileSync(name, "utf8").includes("reporters"));
  if (lacks(/^--reporter/) && !hasOwn) process.argv.push("--reporter=verbose");
  if (focus && lacks(/^--bail/)) process.argv.push("--bail=1");
} else if (/playwright/.test(program) && args[0] === "test" && lacks(/^--list$/)) {
  process.env.PW_TEST_REPORTER ??= `${__dirname}/playwright.cjs`;
} else if (/[\\/]turbo$/.test(program) && lacks(/^--output-logs/)) {
  // A project may have it show only the output of tasks that fail. Without `run`, the first word may be a task.
  const commands = /^(-|(bin|boundaries|daemon|gen|generate|info|link|login|ls|prune|query|telemetry|watch)$)/;
  const end = process.argv.indexOf("--");
  if (args[0] && !commands.test(args[0])) process.argv.splice(end < 0 ? process.argv.length : end, 0, "--output-logs=full");
} else if (/[\\/](nx|lerna)(\.js|[\\/].*)?$/.test(program)) {
  process.env.NX_DEFAULT_OUTPUT_STYLE ??= "static";
}
