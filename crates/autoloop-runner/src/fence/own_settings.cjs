// @ts-check
// Loaded into every Node process where the sandbox has no mounts. Yarn looks for its settings in each folder above the
// project, and fails on the user's own, which it may not read. It gets the copy with no login in their place.
"use strict";

const fs = require("node:fs");

/** @type {Record<string, string>} */
const copies = JSON.parse(fs.readFileSync(`${__filename}.json`, "utf8"));

/** @param {any} owner @param {string} name */
function redirect(owner, name) {
  const read = owner[name];
  /** @param {unknown} path @param {unknown[]} rest */
  owner[name] = (path, ...rest) => read(typeof path === "string" && Object.hasOwn(copies, path) ? copies[path] : path, ...rest);
}

redirect(fs, "readFile");
redirect(fs, "readFileSync");
redirect(fs.promises, "readFile");
