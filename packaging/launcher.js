#!/usr/bin/env node
// Starts the binary of the package that npm chose for this platform, and ends as that does.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const tty = require("node:tty");

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  const name = `autoloop-cli-${process.platform}-${process.arch}`;
  const program = process.platform === "win32" ? "autoloop.exe" : "autoloop";
  try {
    return require.resolve(`${name}/${program}`);
  } catch {
    return fail(
      `the package ${name}, which holds autoloop's binary, is not installed. ` +
        "Install autoloop-cli again with its optional dependencies, or from source if there is no such package.",
    );
  }
}

/** @returns {boolean} */
function hasTerminal() {
  try {
    fs.closeSync(fs.openSync("/dev/tty", "r"));
    return true;
  } catch {
    return false;
  }
}

// Node.js undoes what `nohup` has done. With no stream on a terminal, the binary is to outlive a hang-up all the same.
const outlivesHangUp = process.platform !== "win32" && ![0, 1, 2].some((stream) => tty.isatty(stream));
const start = outlivesHangUp ? ["/bin/sh", "-c", 'trap "" HUP; exec "$0" "$@"', findBinary()] : [findBinary()];
const [program = "", ...args] = [...start, ...process.argv.slice(2)];
const child = spawn(program, args, { stdio: "inherit" });

// A terminal gives Ctrl-C to the binary too. It would take ours for a second one, which means "stop at once".
const getsCtrlC = process.platform === "win32" || hasTerminal();
process.on("SIGINT", () => {
  if (!getsCtrlC) child.kill("SIGINT");
});
process.on("SIGTERM", () => child.kill("SIGTERM"));
process.on("SIGHUP", () => child.kill("SIGHUP"));

child.on("error", (error) => fail(`autoloop could not be started: ${error.message}`));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code ?? 1);
  // The code is for a signal that Node.js ignores, such as SIGPIPE.
  process.exitCode = 128 + os.constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
