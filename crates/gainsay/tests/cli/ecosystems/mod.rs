//! One tiny project of each ecosystem, taken through its suite, a proof, the marker and a fix.

mod c;
mod java;
mod javascript;
mod others;
mod php;
mod python;
mod ruby;

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::fix::fix;
use crate::shop;
use crate::world::{Ran, World, has, listed, text, tool};

/// What every project's test prints when it fails.
const WRONG: &str = "wrong number";

/// A project with two functions: `twice`, which is `n * 2`, and `same`, which is `n`.
struct Row {
    ecosystem: &'static str,
    programs: &'static [&'static str],
    /// The path and the text of the file with the two functions.
    code: (&'static str, &'static str),
    other_files: &'static [(&'static str, &'static str)],
    /// The path and the text of a test called `NAME`, which checks that `CALL` gives `WANTED`.
    test: (&'static str, &'static str),
    /// The command that runs the test called `NAME`.
    run_test: &'static str,
    /// The command that a regression is blamed on, where the runner names no tests.
    blamed_command: Option<&'static str>,
    /// A reproduction, written as `test` and `run_test` are, that relies on gainsay's own build.
    script: Option<[&'static str; 3]>,
    /// Gives the user the tools and the libraries, and returns whether this machine has them.
    equip: fn(&mut World) -> bool,
    /// How the user builds the checkout. It is given wrong code, which no run may then meet.
    build: &'static str,
    /// A tool that is slow to start is taken through fewer.
    steps: &'static [fn(&Row)],
}

/// Declares a test for each row, and one that fails if an ecosystem has no row.
macro_rules! rows {
    ($($(#[$attribute:meta])* $name:ident: $row:path),+ $(,)?) => {
        $(
            #[test]
            $(#[$attribute])*
            fn $name() {
                conforms(&$row);
            }
        )+

        #[test]
        fn every_ecosystem_has_a_row() {
            let mut rows = [$($row),+].map(|row| row.ecosystem).to_vec();
            let mut ecosystems = gainsay_core::program::ecosystem_names();
            rows.sort_unstable();
            rows.dedup();
            ecosystems.sort_unstable();
            assert_eq!(ecosystems, rows);
        }
    };
}

rows! {
    python_conforms: python::UNITTEST,
    #[ignore = "slow"]
    uv_conforms: python::UV,
    #[ignore = "slow"]
    poetry_conforms: python::POETRY,
    #[ignore = "slow"]
    compiled_extension_conforms: python::EXTENSION,
    #[ignore = "slow"]
    node_conforms: javascript::NODE,
    #[ignore = "slow"]
    vitest_conforms: javascript::VITEST,
    #[ignore = "slow"]
    mocha_conforms: javascript::MOCHA,
    #[ignore = "slow"]
    pnpm_workspace_conforms: javascript::PNPM,
    #[ignore = "slow"]
    yarn_workspace_conforms: javascript::YARN,
    #[ignore = "slow"]
    rust_conforms: others::RUST,
    #[ignore = "slow"]
    go_conforms: others::GO,
    #[ignore = "slow"]
    make_conforms: c::MAKE,
    #[ignore = "slow"]
    autotools_conforms: c::AUTOTOOLS,
    #[ignore = "slow"]
    cmake_conforms: c::CMAKE,
    #[ignore = "slow"]
    meson_conforms: c::MESON,
    #[ignore = "slow"]
    maven_conforms: java::MAVEN,
    #[ignore = "slow"]
    gradle_conforms: java::GRADLE,
    #[ignore = "slow"]
    kotlin_conforms: java::KOTLIN,
    #[ignore = "slow"]
    minitest_conforms: ruby::MINITEST,
    #[ignore = "slow"]
    rspec_conforms: ruby::RSPEC,
    #[ignore = "slow"]
    phpunit_conforms: php::PHPUNIT,
}

fn conforms(row: &Row) {
    if row.is_installed() {
        row.steps.iter().for_each(|step| step(row));
    }
}

fn suite_blocks_the_regression(row: &Row) {
    let failing = row.test("doubles", "twice(2)", 4);
    let world = row.world(&[&row.test("keeps", "same(2)", 2), &failing]);
    let ran = check(&world).exits(1);
    assert_eq!(ran.standings(), ["F1 P1 proven"], "{}", ran.stdout);

    let finding = ran.finding();
    let title = text(&finding["title"]);
    if let Some(command) = row.blamed_command {
        assert_eq!(title, format!("`{command}` fails with the change"));
    } else {
        assert!(
            title.starts_with("The change breaks the test") && title.contains("doubles"),
            "{title}"
        );
        assert_eq!(finding["file"], failing.path);
    }

    // Each later commit starts from the build of the one before.
    world.write(row.code.0, row.code.1.replace("n * 2", "n << 1")).commit("Mend");
    let ran = check(&world).exits(0);
    assert!(row.blamed_command.is_some() || ran.json()["tests"]["passed"] == 2, "{}", ran.stdout);
}

fn check(world: &World) -> Ran {
    world.gainsay("check --format json")
}

/// The reproduction fails on the head alone, but only because it reads the text of the code.
fn reproduction_that_skips_the_cited_line_is_not_proven(row: &Row) {
    let mut other = row.script("other", "same(2)", 2);
    let read = format!("grep -qF 'n * 2' {} || ! echo '{WRONG}'", row.code.0);
    // It is not enough that another function of the file runs.
    other.command = format!("({}) >/dev/null 2>&1 || exit 3; {read}", other.command);
    let (_world, ran) = row.review_with(&other);
    let proof = &ran.finding()["proof"];
    assert_eq!(proof["reason"], "it fails, but the cited code was not seen to execute", "{proof}");
    assert_eq!(proof["conclusion"], "not-proven");
    assert_eq!(proof["base"]["behaviour"], "passes");
}

fn reproduction_proves_the_regression(row: &Row) {
    proven(row);
}

fn proven(row: &Row) -> World {
    let (world, ran) = row.review_with(&row.script("reproduces", "twice(2)", 4));
    let proof = &ran.finding()["proof"];
    assert_eq!(proof["reason"], "it passes before the change and fails after it", "{proof}");
    assert_eq!(ran.standings(), ["F1 P1 proven"], "{}", ran.stdout);
    world
}

fn fix_commits_the_edit_with_a_test(row: &Row) {
    let world = &proven(row);
    let test = row.test("guards", "twice(5)", 10);
    world
        .script("tester-prove", json!({"reproduction": test.as_reproduction()}))
        .script("fix", json!({"summary": "Multiply by 2 again.", "edits": [row.edit()]}))
        .script("simplify", json!({"summary": "It is simple.", "edits": []}));
    let ran = fix(world, "").exits(0);
    let report = ran.json();
    assert_eq!(listed(&report["fixes"], &["id", "status"]), ["F1 FIXED"], "{}", ran.stdout);
    assert!(text(&report["fixes"][0]["test"]["red"]).contains(WRONG), "{}", ran.stdout);
    assert_eq!(report["checks"][0]["status"], "passed", "{}", ran.stdout);

    // The code is the base's again, so the branch differs from it by the new test alone.
    assert_eq!(world.git("diff --name-only main HEAD"), test.path);
    assert_eq!(world.read(&test.path), test.content);
    assert_eq!(world.git("status --porcelain"), "");
}

/// One test of a project.
struct TestFile {
    path: String,
    content: String,
    command: String,
}

impl TestFile {
    fn as_reproduction(&self) -> Value {
        let file = json!({"path": self.path, "content": self.content});
        json!({"files": [file], "command": self.command, "expect": WRONG})
    }

    fn new([path, content, command]: [&str; 3], name: &str, call: &str, wanted: i32) -> Self {
        let content = content.replace("CALL", call).replace("WANTED", &wanted.to_string());
        let [path, content, command] = [path, &content, command].map(|it| it.replace("NAME", name));
        Self { path, content, command }
    }
}

impl Row {
    const USUAL: Self = Self {
        ecosystem: "",
        programs: &[],
        code: ("", ""),
        other_files: &[],
        test: ("", ""),
        run_test: "",
        blamed_command: None,
        script: None,
        equip: |_| true,
        build: "",
        steps: &[
            suite_blocks_the_regression,
            reproduction_that_skips_the_cited_line_is_not_proven,
            fix_commits_the_edit_with_a_test,
        ],
    };

    fn is_installed(&self) -> bool {
        let is_there = |name: &str| search_path().iter().any(|folder| folder.join(name).exists());
        self.programs.iter().all(|name| has(name, is_there(name)))
            && (self.equip)(&mut World::new())
    }

    fn test(&self, name: &str, call: &str, wanted: i32) -> TestFile {
        TestFile::new([self.test.0, self.test.1, self.run_test], name, call, wanted)
    }

    fn script(&self, name: &str, call: &str, wanted: i32) -> TestFile {
        let own = self.script.map(|script| TestFile::new(script, name, call, wanted));
        own.unwrap_or_else(|| self.test(name, call, wanted))
    }

    /// The project with these tests, on a branch whose one commit makes `twice` triple.
    fn world(&self, tests: &[&TestFile]) -> World {
        let mut world = World::new();
        world.set("PATH", env::join_paths(search_path()).unwrap());
        (self.equip)(&mut world);
        for (path, content) in self.other_files.iter().chain([&self.code]) {
            world.write(path, content);
        }
        for test in tests.iter().filter(|test| !test.path.is_empty()) {
            world.write(&test.path, &test.content);
        }
        world.commit("Start");
        world.git("switch --quiet --create topic");
        world.write(self.code.0, self.code.1.replace("n * 2", "n * 7")).sh(self.build);
        world.write(self.code.0, self.code.1.replace("n * 2", "n * 3")).commit("Tidy");
        world
    }

    /// A review whose reader reports the regression, which the project's suite does not notice.
    fn review_with(&self, reproduction: &TestFile) -> (World, Ran) {
        let world = self.world(&[&self.test("keeps", "same(2)", 2)]);
        let mut reproduction = reproduction.as_reproduction();
        reproduction["edits"] = json!([self.edit()]);
        let mut lines = self.code.1.lines().enumerate();
        let (index, line) = lines.find(|(_, line)| line.contains("n * 2")).unwrap();
        let finding = json!({
            "title": "`twice` triples its argument",
            "detail": "`twice(2)` was 4 and is now 6.",
            "severity": "P1",
            "kind": "regression",
            "fix": "Multiply by 2.",
            "file": self.code.0,
            "line": index + 1,
            "quote": line.trim().replace("n * 2", "n * 3"),
            "reproduction": reproduction,
        });
        world.script("reader-review", shop::review([finding]));
        let ran = world.review_and_run("--depth quick").exits(1);
        (world, ran)
    }

    /// The edit that undoes the regression.
    fn edit(&self) -> Value {
        json!({"path": self.code.0, "old": "n * 3", "new": "n * 2"})
    }
}

/// The toolchain that built these tests, and the system's programs.
fn search_path() -> [PathBuf; 3] {
    [Path::new(env!("CARGO")).parent().unwrap().to_owned(), "/usr/bin".into(), "/bin".into()]
}

/// Puts uv, Poetry, pnpm and Yarn on the user's `PATH`, far from the system's programs.
fn with_managers(world: &mut World) -> bool {
    let Some(managers) = tool("checks", "managers/bin") else { return false };
    world.set("PATH", env::join_paths(search_path().into_iter().chain([managers])).unwrap());
    true
}
