//! How JavaScript projects are installed, built and tested.

use serde_json::Value;

use super::{dependencies, jest, lending, mocha, node_test, suites, tape, vitest};
use crate::ecosystem::harness::ABOUT_TESTS;
use crate::ecosystem::tooling::{
    Build, Detection, ErrorPatterns, HarnessFiles, Layout, ReadFile, SharedFile, Tooling,
};

pub const TOOLING: Tooling = Tooling {
    lender: lending::LENDER,
    own_variables: &[],
    package_manager: Some(&dependencies::PACKAGE_MANAGER),
    layout: Layout {
        manifests: &["binding.gyp"],
        download_lists: &[],
        dependency_folders: &["node_modules"],
        usually_ignored: &["node_modules", ".next"],
        common_names: &["index"],
        package_name: Some(package_name),
    },
    build: Build { compiled_extensions: &[], program: None, names_files_from_package: false },
    detection: Some(Detection { suites: suites::detect, is_fallback: false }),
    runners: &[node_test::RUNNER, tape::RUNNER, jest::RUNNER, vitest::RUNNER, mocha::RUNNER],
    harness: HarnessFiles {
        with_commands: &["package.json"],
        interpreters: &["node"],
        settings: &[
            r"(jest|vitest|ava|karma)\.(config|conf|setup|workspace)\..*",
            r"\.(mocha|tap)rc.*",
        ],
        loaded_unasked: &[],
        shared: &[SharedFile { names: &["package.json"], restore: restore_package }],
    },
    errors: ErrorPatterns {
        error_line: &[r"\berror TS\d+:"],
        wrapper_line: &["^npm ", "^> "],
        assertion: &[],
        place: &[],
        cannot_load: &["Cannot find (module|package)", r"error TS\d+"],
        missing: &[
            "Cannot find (?:module|package) '([^./'][^']*)'",
            r"\bspawn(?:Sync)? ([\w.+-]+) ENOENT",
        ],
        download: &[r"\bENOTCACHED\b", "npx canceled due to missing"],
        service: &[r"\b(connect|listen) EPERM", "fetch failed"],
        access: &[],
        git_call: &[],
    },
};

/// The keys of `package.json` that hold a runner's settings.
const NODE_RUNNERS: [&str; 7] = ["jest", "mocha", "ava", "tap", "nyc", "c8", "vitest"];

fn package_name(read: ReadFile) -> Option<String> {
    let manifest: Value = serde_json::from_str(&read("package.json")?).ok()?;
    Some(manifest["name"].as_str()?.to_owned())
}

fn restore_package(base: &str, head: &str, _moved: &[&str]) -> Option<String> {
    let [base, head] = [base, head].map(|text| serde_json::from_str::<Value>(text).ok());
    let (base, head) = (base?, head?);
    let mut restored = head.as_object()?.clone();
    for runner in NODE_RUNNERS {
        restored.shift_remove(runner);
        restored.extend(base.get(runner).map(|settings| (runner.to_owned(), settings.clone())));
    }
    let scripts = restored.entry("scripts").or_insert_with(|| Value::Object(Default::default()));
    let old = base["scripts"].as_object().into_iter().flatten();
    let old = old.filter(|(name, _)| ABOUT_TESTS.is_match(name) && !name.starts_with("pre"));
    scripts.as_object_mut()?.extend(old.map(|(name, script)| (name.clone(), script.clone())));
    let restored = Value::Object(restored);
    let differs =
        |key: &&str| restored[*key] != head[*key] && restored[*key] != serde_json::json!({});
    NODE_RUNNERS.iter().chain(&["scripts"]).any(differs).then(|| format!("{restored:#}\n"))
}
