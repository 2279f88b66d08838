// @ts-check
// A reporter that Playwright runs beside those of the project. It writes a JUnit report next to this file.
"use strict";

/** @typedef {{ titlePath(): string[], outcome(): string, results: { error?: { message?: string } }[] }} Test */
/** @typedef {{ allTests(): Test[] }} Suite */

/** @param {string} text */
const escaped = (text) =>
  require("node:util").stripVTControlCharacters(text).replace(/[&<>"\n]/g, (sign) => `&#${sign.charCodeAt(0)};`);

/** @param {Test} test */
function element(test) {
  const name = escaped(test.titlePath().filter(Boolean).join(" > "));
  const message = escaped(test.results.at(-1)?.error?.message ?? "");
  const result = { skipped: "<skipped/>", unexpected: `<failure message="${message}"/>` }[test.outcome()];
  return `<testcase name="${name}">${result ?? ""}</testcase>`;
}

module.exports = class {
  /** @type {Suite | undefined} */
  suite;
  isBroken = false;

  printsToStdio() {
    return false;
  }

  /** @param {unknown} _config @param {Suite} suite */
  onBegin(_config, suite) {
    this.suite = suite;
  }

  onError() {
    this.isBroken = true;
  }

  onEnd() {
    const cases = this.suite?.allTests().map(element) ?? [];
    if (this.isBroken && cases.length === 0) cases.push('<testcase><error message="collection failure"/></testcase>');
    const file = `${__dirname}/playwright-${require("node:crypto").randomUUID()}.xml`;
    require("node:fs").writeFileSync(file, `<testsuite>${cases.join("\n")}</testsuite>`);
  }
};
