//! The projects in JavaScript.

use super::{Row, with_managers};
use crate::world::{World, tool};

pub const NODE: Row = Row {
    ecosystem: "JavaScript",
    programs: &["node"],
    code: (
        "calc.js",
        "function twice(n) {\n  return n * 2;\n}\n\nfunction same(n) {\n  return n;\n}\n\n\
         module.exports = { twice, same };\n",
    ),
    other_files: &[],
    test: (
        "test/NAME.test.js",
        r#"const assert = require("node:assert");
const { test } = require("node:test");
const calc = require("../calc");

test("NAME", () => {
  assert.strictEqual(calc.CALL, WANTED, "wrong number");
});
"#,
    ),
    run_test: "node --test test/NAME.test.js",
    ..Row::USUAL
};

pub const VITEST: Row = Row {
    code: (
        "calc.ts",
        "export function twice(n: number) {\n  return n * 2;\n}\n\n\
         export function same(n: number) {\n  return n;\n}\n",
    ),
    other_files: &[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest"}}"#),
    ],
    test: (
        "test/NAME.spec.ts",
        r#"import { expect, test } from "vitest";
import * as calc from "../calc";

test("NAME", () => {
  expect(calc.CALL, "wrong number").toBe(WANTED);
});
"#,
    ),
    run_test: "npx vitest run test/NAME.spec.ts",
    equip: with_runners,
    ..NODE
};

pub const MOCHA: Row = Row {
    other_files: &[
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"scripts": {"test": "mocha --watch"}}"#),
    ],
    test: (
        "test/NAME.js",
        r#"const assert = require("node:assert");
const calc = require("../calc");

describe("calc", () => {
  it("NAME", () => assert.strictEqual(calc.CALL, WANTED, "wrong number"));
});
"#,
    ),
    run_test: "npx mocha test/NAME.js",
    equip: with_runners,
    ..NODE
};

const CALC: (&str, &str) = (
    "packages/calc/package.json",
    r#"{"name": "calc", "version": "1.0.0", "main": "dist/calc.js",
        "scripts": {"build": "mkdir -p dist && cp src/calc.js dist"}}"#,
);

/// One package tests what the build of another has made.
pub const PNPM: Row = Row {
    code: ("packages/calc/src/calc.js", NODE.code.1),
    other_files: &[
        (".gitignore", "node_modules\ndist\n*lock*\n"),
        ("pnpm-workspace.yaml", "packages: [packages/*]\n"),
        ("package.json", r#"{"private": true, "scripts": {"test": "pnpm -r test"}}"#),
        CALC,
        (
            "packages/app/package.json",
            r#"{"name": "app", "dependencies": {"calc": "workspace:*"}, "scripts": {"test": "node --test"}}"#,
        ),
    ],
    test: (
        "packages/app/test/NAME.test.js",
        r#"const assert = require("node:assert");
const { test } = require("node:test");
const calc = require("calc");

test("NAME", () => {
  assert.strictEqual(calc.CALL, WANTED, "wrong number");
});
"#,
    ),
    run_test: "pnpm --filter app exec node --test test/NAME.test.js",
    equip: with_managers,
    build: "pnpm install --silent --offline && pnpm -r --silent build",
    ..NODE
};

pub const YARN: Row = Row {
    other_files: &[
        (".gitignore", "node_modules\ndist\n*lock*\n"),
        (
            "package.json",
            r#"{"private": true, "workspaces": ["packages/*"], "scripts": {"test": "yarn workspaces run test"}}"#,
        ),
        CALC,
        (
            "packages/app/package.json",
            r#"{"name": "app", "version": "1.0.0", "dependencies": {"calc": "1.0.0"}, "scripts": {"test": "node --test"}}"#,
        ),
    ],
    run_test: "yarn --silent workspace app node --test test/NAME.test.js",
    build: "yarn install --silent --offline && yarn --silent workspace calc build",
    ..PNPM
};

fn with_runners(world: &mut World) -> bool {
    let packages = tool("checks", "runners/node_modules");
    packages.map(|packages| world.sh(&format!("cp -a {} .", packages.display()))).is_some()
}
