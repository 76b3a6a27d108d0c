//! The script of the GitHub Action, and the formats that CI services show on the lines.

use std::path::Path;

use serde_json::json;

use super::TOKEN;
use super::github::GitHub;
use crate::shop;
use crate::world::World;

const HOSTILE: &str = "50%, a: b\n::set-output name=x::y\r ##[error]z";

/// Runs a step as the runner does, and returns its exit code and its output.
fn step(world: &World, name: &str, args: &str) -> (i32, String) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut bash = world.command("bash");
    bash.arg(root.join("ci/github/action.sh")).arg(name);
    let output = bash.env("GITHUB_ACTION_PATH", root).env("INPUT_ARGS", args).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn action_reviews_annotates_sums_up_and_posts() {
    let mut world = shop::reported(json!({"title": HOSTILE, "detail": HOSTILE}));
    let github = GitHub::unknown(&mut world);
    let program = env!("CARGO_BIN_EXE_gainsay");
    world.sh(&format!(
        "mkdir -p ../tmp/gainsay-program/bin; ln -s {program} ../tmp/gainsay-program/bin"
    ));
    for (name, path) in [
        ("RUNNER_TEMP", "tmp"),
        ("GITHUB_OUTPUT", "outputs"),
        ("GITHUB_STEP_SUMMARY", "summary"),
        ("INPUT_REPORT", "report.json"),
    ] {
        world.set(name, world.outside(path));
    }
    world.set("GITHUB_SERVER_URL", &github.url);
    world.set("GH_TOKEN", TOKEN);
    world.set("INPUT_PULL_REQUEST", format!("{}/own/shop/pull/12", github.url));

    assert_eq!(step(&world, "identify", "").0, 0);
    assert_eq!(step(&world, "review", "--mistake").0, 2);
    let (code, log) = step(&world, "review", &format!("--no-run --agent \"{}\"", world.agent()));
    let key = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert_eq!(
        (code, log.split_once(&format!("\n::{key}::\n")).unwrap().1),
        (
            1,
            "::error file=shop.py,line=2,endLine=2,title=P1 unexamined%3A 50%25%2C a%3A b \
             %3A%3Aset-output name=x%3A%3Ay ## [error]z::50%25, a: b%0A::set-output \
             name=x::y\\u{d} ## [error]z\n"
        )
    );
    assert!(world.read("../outputs").ends_with("pull=12\noutcome=not-ready\n"));
    assert!(world.read("../summary").starts_with("# NOT READY"));

    assert!(world.read("../report.html").contains("NOT READY"));
    assert!(world.read("../report.sarif").contains("partialFingerprints"));

    assert_eq!(step(&world, "post", "").0, 0);
    assert!(github.summary().contains("NOT READY"));
}

#[test]
fn code_quality_report_has_the_open_findings() {
    let world = shop::reported(json!({}));
    world.review("").exits(1);
    let issue = &world.gainsay("show --format code-quality").json()[0];
    assert_eq!([&issue["severity"], &issue["check_name"]], ["critical", "gainsay/regression"]);
    assert_eq!(issue["location"], json!({"path": "shop.py", "lines": {"begin": 2}}));
    world.gainsay("dismiss F1 --reason meant").exits(0);
    assert_eq!(world.gainsay("show --format code-quality").json(), json!([]));
}
