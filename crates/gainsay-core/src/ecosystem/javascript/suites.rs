//! Finds a JavaScript project's test command.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::packages::Packages;
use super::{mocha, node_test, vitest};
use crate::base::paths;
use crate::base::text::pattern;
use crate::ecosystem::detect::{SAMPLED_FILES, SourceFolder};
use crate::ecosystem::output::part;
use crate::ecosystem::{self, Suite};

static BUILDS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(build|compile|generate|tsc|babel)\b"));

static LAST_RUNNER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(^|[ /])(?<runner>jest|vitest|_?mocha)(\.m?js)?( [^&|;]*)?$"));

static WATCHES: LazyLock<Regex> = LazyLock::new(|| pattern(r" --watch(All)?(=true)?( |$)"));

static OTHER_SCRIPT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(npm run|pnpm( run)?|yarn( run)?) (?<name>\w[\w:.-]*)$"));

/// A command that runs a script in each package of a workspace.
static IN_EACH_PACKAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(turbo|lerna|nx|wsrun|yarn workspaces) |pnpm.* (-r|--recursive|--filter|-F)\b|npm.* (-ws|--workspaces)\b",
    )
});

static LOADS_ASSERT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"['"](node:)?assert(/strict)?['"]"#));

pub fn detect(root: SourceFolder) -> Vec<Suite> {
    let packages = Packages::of(root);
    let (mut suites, mut builds) = (Vec::<Suite>::new(), HashMap::new());
    for &folder in packages.manifests.keys() {
        let is_within = suites.last().is_some_and(|outer| folder.starts_with(&outer.folder));
        if is_within || leaves_tests_to_its_packages(&packages, folder) {
            continue;
        }
        if let Some(command) = npm_command(&packages, folder) {
            let workspace = packages.workspace_of(folder);
            let build = builds.entry(workspace).or_insert_with(|| packages.build(workspace));
            let (build, workspace) = (build.clone(), Some(workspace.to_owned()));
            suites.push(Suite { build, workspace, ..Suite::in_folder(folder, &command) });
        }
    }
    if suites.is_empty() {
        let suite = root.suite(node_command);
        suites.extend(suite.map(|suite| Suite { build: packages.build(""), ..suite }));
    }
    suites
}

/// Each package is then a suite, so that only those run which a change can affect, and to their end.
fn leaves_tests_to_its_packages(packages: &Packages, folder: &str) -> bool {
    let Some(script) = packages.script(folder, "test") else { return false };
    let (first, last) = script.rsplit_once("&&").unwrap_or(("", script));
    let mut members =
        packages.manifests.keys().filter(|it| it.starts_with(folder) && **it != folder);
    packages.is_workspace(folder)
        && IN_EACH_PACKAGE.is_match(last)
        && last.split([' ', '=']).any(|word| word == "test")
        && (first.is_empty() || BUILDS.is_match(first) && !first.contains("test"))
        && members.any(|member| packages.script(member, "test").is_some())
}

/// The hooks around `npm test` mostly lint or audit, so only one that builds is run.
fn npm_command(packages: &Packages, folder: &str) -> Option<String> {
    let script = |name: &str| packages.script(folder, name);
    let test = script("test").filter(|test| !test.contains("no test specified"))?;
    // Flags reach a runner only through the script that starts it.
    let other = OTHER_SCRIPT.captures(test).map(|found| part(&found, "name"));
    let other = other.and_then(|name| Some((name, script(name)?)));
    let (name, test) =
        other.filter(|(_, test)| LAST_RUNNER.is_match(test)).unwrap_or(("test", test));

    let hooks = ["pretest".to_owned(), format!("pre{name}")].into_iter().dedup();
    let builds = hooks.filter(|hook| script(hook).is_some_and(|hook| BUILDS.is_match(hook)));
    let mut command = builds.map(|hook| format!("npm run {hook} && ")).join("");
    let runner = LAST_RUNNER.captures(test).map(|found| part(&found, "runner"));
    if runner.is_none() && WATCHES.is_match(test) {
        let once = WATCHES.replace_all(test, " ");
        return Some(format!("{command}npm exec --offline -c {}", shell_words::quote(once.trim())));
    }
    command += &if name == "test" { "npm test".to_owned() } else { format!("npm run {name}") };
    if ["pre", "post"].iter().any(|hook| script(&format!("{hook}{name}")).is_some()) {
        command += " --ignore-scripts";
    }
    let flags = match runner {
        Some("jest") if WATCHES.is_match(test) => "--watch=false --watchAll=false --verbose",
        Some("jest") => "--verbose",
        Some("vitest") => vitest::FLAGS,
        Some(_) => mocha::FLAGS,
        None if test.contains("react-scripts test") => "--watchAll=false --verbose",
        None => return Some(command),
    };
    Some(format!("{command} -- {flags}"))
}

fn node_command(folder: SourceFolder) -> Option<String> {
    let is_script = |path: &&str| matches!(paths::extension(path), "js" | "mjs" | "cjs");
    let tests = folder.files().filter(is_script).filter(|path| ecosystem::is_test(path));
    let mut samples = tests.take(SAMPLED_FILES).filter_map(|path| folder.text(path));
    samples
        .any(|text| {
            text.contains("node:test")
                || LOADS_ASSERT.is_match(&text) && !text.contains("describe(")
        })
        .then(|| node_test::COMMAND.to_owned())
}
