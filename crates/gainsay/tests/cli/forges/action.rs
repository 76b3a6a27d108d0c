//! The script of the GitHub Action, and the formats that CI services show on the lines.

use serde_json::json;

use super::TOKEN;
use super::github::GitHub;
use crate::release::{self, SOURCES};
use crate::shop;
use crate::world::World;

const HOSTILE: &str = "50%, a: b\n::set-output name=x::y\r ##[error]z";

/// Runs a step as the runner does, and returns its exit code and its output.
fn step(world: &World, name: &str, variables: &[(&str, &str)]) -> (i32, String) {
    let mut bash = world.command("bash");
    bash.arg(format!("{SOURCES}/ci/github/action.sh")).arg(name);
    bash.env("GITHUB_ACTION_PATH", SOURCES).env("RUNNER_TEMP", world.outside("tmp"));
    bash.env("GITHUB_OUTPUT", world.outside("outputs"));
    let output = bash.envs(variables.iter().copied()).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

fn run(world: &World, command: &str, args: &str) -> (i32, String) {
    step(world, "run", &[("INPUT_COMMAND", command), ("INPUT_ARGS", args)])
}

#[test]
fn action_builds_only_a_commit() {
    let commit = "0123456789abcdef0123456789abcdef01234567";
    for (reference, release, builds) in [
        ("v0.1.0", "", false),
        ("main", "", false),
        (commit, "", true),
        (commit, "file:///", false),
    ] {
        let world = World::without_git();
        let given =
            [("ACTION_REF", reference), ("GAINSAY_RELEASE", release), ("INPUT_PULL_REQUEST", "12")];
        assert_eq!(step(&world, "identify", &given).0, 0);
        assert_eq!(world.read("../outputs").contains("sources="), builds, "{reference}");
    }
}

#[test]
fn action_allows_user_namespaces_only_on_a_disposable_runner() {
    for (runner, is_changed) in [("github-hosted", true), ("self-hosted", false)] {
        let world = World::without_git();
        world.write("bin/sudo", "#!/bin/sh\necho \"$@\" >allowed");
        world.write("bin/unshare", "#!/bin/sh\ngrep -q restrict_unprivileged_userns=0 allowed");
        world.sh("chmod +x bin/*");
        let path = format!("{}/bin:/usr/bin:/bin", world.current.display());
        let given = [("PATH", &*path), ("RUNNER_OS", "Linux"), ("RUNNER_ENVIRONMENT", runner)];
        let (code, log) = step(&world, "sandbox", &given);
        assert_eq!((code, log.starts_with("::warning::")), (0, !is_changed));
        assert_eq!(world.current.join("allowed").exists(), is_changed);
    }
}

#[test]
#[ignore = "slow"]
fn action_downloads_reviews_annotates_sums_up_and_posts() {
    if !release::can_be_installed() {
        return;
    }
    let mut world = shop::reported(json!({"title": HOSTILE, "detail": HOSTILE}));
    let github = GitHub::unknown(&mut world);
    world.set("GITHUB_STEP_SUMMARY", world.outside("summary"));
    world.set("INPUT_REPORT", world.outside("report.json"));
    world.set("GITHUB_SERVER_URL", &github.url);
    world.set("GH_TOKEN", TOKEN);
    world.set("INPUT_PULL_REQUEST", format!("{}/own/shop/pull/12", github.url));

    release::publish(&world, "own/gainsay");
    let server = format!("file://{}", world.outside("").display());
    let source = [("GITHUB_SERVER_URL", &*server), ("ACTION_REPOSITORY", "own/gainsay")];
    assert_eq!(step(&world, "download", &source).0, 0);
    assert_eq!(run(&world, "review", "--mistake").0, 2);
    let (code, log) = run(&world, "review", &format!("--no-run --agent \"{}\"", world.agent()));
    let key = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    assert_eq!(
        (code, log.split_once(&format!("\n::{key}::\n")).unwrap().1),
        (
            1,
            "::error file=shop.py,line=2,endLine=2,title=P1 unconfirmed%3A 50%25%2C a%3A b \
             %3A%3Aset-output name=x%3A%3Ay ## [error]z::50%25, a: b%0A::set-output \
             name=x::y\\u{d} ## [error]z\n"
        )
    );
    assert!(world.read("../outputs").ends_with("outcome=not-ready\n"));
    assert!(world.read("../summary").starts_with("# NOT READY"));

    assert!(world.read("../report.html").contains("NOT READY"));
    assert!(world.read("../report.sarif").contains("partialFingerprints"));

    assert_eq!(step(&world, "run", &[("INPUT_COMMAND", "post"), ("INPUT_SHA256", "0")]).0, 2);
    assert!(github.state().comments.is_empty());
    assert_eq!(run(&world, "post", "").0, 0);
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
