//! What lies in the working folder and is no part of the change: data, credentials, our own output.

use serde_json::json;

use crate::shop;
use crate::store::git_with_store;
use crate::targets::reviewed;
use crate::world::{World, has_program};

const PRIVATE: &str = "Wilhelmina";

fn prompts(world: &World) -> String {
    world.calls().iter().map(|call| world.prompt(call)).collect()
}

#[test]
#[ignore = "slow"]
fn untracked_data_is_named_and_not_shown_until_git_is_told() {
    let world = shop::world();
    for path in ["salaries.csv", "out/app.log.1", "staff.json", "scan.png"] {
        world.write(
            path,
            format!("{PRIVATE},90000{}\n", if path == "scan.png" { "\0" } else { "" }),
        );
    }
    world.write("pay.py", "x = 1\n");
    let seen = world.outside("seen").display().to_string();
    let look = format!("(ls -R; grep -r {PRIVATE} .) > '{seen}'; echo '{{\"findings\": []}}'");
    assert_eq!(
        reviewed(world.script("review.sh", look), ""),
        "out/app.log.1: skipped pay.py salaries.csv: skipped scan.png: skipped shop.py \
        staff.json: skipped"
    );
    assert!(world.read(&seen).contains("pay.py") && !world.read(&seen).contains("salaries"));
    let stored = git_with_store(&world, "cat-file --batch-all-objects --batch");
    assert!(!(prompts(&world) + &world.read(&seen) + &stored).contains(PRIVATE));

    assert_eq!(reviewed(&world, "staff.json"), "staff.json");
    world.git("add --intent-to-add salaries.csv");
    assert!(reviewed(&world, "").contains("salaries.csv scan.png"));
}

#[test]
fn untracked_credentials_are_reported_and_never_stored() {
    let world = shop::world();
    let secret = ["q7Zr", "k2Vx", "9LmT", "w4Hc"].concat();
    let ran = world.write(".env", format!("DB_PASSWORD={secret}\n")).review("").exits(1);
    assert_eq!(ran.finding()["file"], ".env");
    let stored = git_with_store(&world, "cat-file --batch-all-objects --batch");
    assert!(!(prompts(&world) + &stored + &ran.stdout).contains(&secret));
    world.sh("rm .env");
    world.gainsay("resume").exits(0);
}

#[test]
#[ignore = "slow"]
fn tests_get_an_untracked_fixture_as_it_is_now() {
    let world = shop::world();
    world.write("rates.csv", "good\n");
    let review =
        || world.review_and_run("--test-command '! test -e shop.new || grep -q good rates.csv'");
    world.write("shop.new", "x\n");
    review().exits(0);
    world.write("rates.csv", "spoilt\n");
    review().exits(1);
}

#[test]
fn script_of_a_model_cannot_print_untracked_data() {
    if !has_program("python3") {
        return;
    }
    let reproduction =
        json!({"files": [], "command": "cat *.csv tests/*.csv; false", "expect": "?!"});
    let world = shop::reported(json!({"reproduction": reproduction}));
    world.write("salaries.csv", PRIVATE).write("tests/rates.csv", "a fixture");
    world.review_and_run("");
    assert!(prompts(&world).contains("a fixture") && !prompts(&world).contains(PRIVATE));
}

#[test]
fn edits_inside_a_submodule_are_named_and_never_pass() {
    let world = shop::world();
    world.sh("git switch -q main; git clone -q . ../lib
        git -c protocol.file.allow=always submodule -q add ../lib lib
        git config -f .gitmodules submodule.lib.ignore all; git commit -qam Lib");
    assert_eq!(reviewed(world.write("lib/build.out", "x\n"), ""), "lib: skipped");
    let ran = world.write("lib/shop.py", "broken\n").review("").exits(3);
    assert_eq!(ran.coverage(), ["lib: unread"]);
    assert!(ran.stdout.contains("inside this submodule"), "{}", ran.stdout);
    assert_eq!(reviewed(&world, "lib --uncommitted"), "build.out: skipped shop.py");
}

#[test]
fn untracked_repository_with_no_commit_is_named() {
    let world = shop::world();
    world.git("init --quiet scratch");
    assert_eq!(reviewed(world.write("scratch/a.py", "x\n"), ""), "scratch: skipped shop.py");
}

#[test]
#[ignore = "slow"]
fn what_gainsay_wrote_is_never_the_change_and_a_name_hides_nothing() {
    let world = shop::world();
    let files = "--out a.md --json-out a.json --html-out a.html --sarif-out a.sarif";
    world.review(&format!("{files} --save-artifacts calls")).exits(0);
    if cfg!(target_os = "linux") {
        world.sh(&format!("{} show --format markdown > b.md", env!("CARGO_BIN_EXE_gainsay")));
    }
    assert_eq!(reviewed(&world, "--protocol panel"), "shop.py");
    world.git("add --all");
    assert_eq!(reviewed(&world, "--staged"), "");
    assert_eq!(reviewed(&world, ""), "shop.py");

    world.sh("cp a.md copy.md; echo '<script>steal()</script>' >> a.html");
    world.write("council-fix-report.md", "Not ours\n");
    assert_eq!(reviewed(&world, "--uncommitted"), "a.html copy.md council-fix-report.md");
}

#[test]
fn stray_log_does_not_keep_the_panel_from_the_branch() {
    let world = shop::world();
    world.write("server.log", "started\n");
    assert_eq!(reviewed(&world, "--protocol panel"), "server.log: skipped shop.py");
}
