#!/usr/bin/env node
// Starts the program of the package for this machine, which npm chose among the optional ones.

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

/** @returns {string} */
function program() {
  const name = `gainsay-${process.platform}-${process.arch}`;
  if (!(name in require("./package.json").optionalDependencies)) {
    fail(`gainsay has no program for ${process.platform} on ${process.arch}`);
  }
  try {
    return require.resolve(`${name}/gainsay`);
  } catch {
    fail(`the package ${name} is missing; install gainsay again, without --omit=optional`);
  }
}

const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : code));
