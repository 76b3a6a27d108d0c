//! Where settings and rules come from, and which of them wins.

use serde_json::json;

use crate::shop;
use crate::world::World;

const USERS_FILE: &str = "home/.config/gainsay/gainsay.toml";

/// A world whose base has these files, and whose change is the regression, uncommitted.
fn with_base(files: &[(&str, &str)]) -> World {
    let world = World::new();
    for (path, content) in files {
        world.write(path, content);
    }
    world.write("shop.py", shop::BASE).commit("Start");
    world.write("shop.py", shop::head());
    world
}

#[test]
#[ignore = "slow"]
fn flag_outranks_variable_outranks_base_outranks_users_file() {
    let fail_on = |world: &World, args| world.review(args).json()["gate"]["fail_on"].clone();
    let plain = with_base(&[]);
    assert_eq!(fail_on(plain.write(plain.outside(USERS_FILE), "fail-on = 'P3'"), ""), "P3");

    let mut world = with_base(&[("gainsay.toml", "\u{feff}fail-on = \"p2\"\r\n")]);
    assert_eq!(fail_on(world.write(world.outside(USERS_FILE), "fail-on = 'P3'"), ""), "P2");
    world.set("GAINSAY_FAIL_ON", "");
    assert_eq!(fail_on(&world, ""), "P2");
    world.set("GAINSAY_FAIL_ON", "P0");
    assert_eq!(
        [fail_on(&world, ""), fail_on(&world, "--fail-on none")],
        [json!("P0"), json!("none")]
    );
}

#[test]
fn rules_come_from_the_base_and_only_for_their_paths() {
    let settings = "exclude = ['vendor/']\n[[rules]]\npaths = ['*.py']\ntext = 'Python rule'\n\
        [[rules]]\npaths = ['*.go']\ntext = 'Go rule'";
    let world = with_base(&[
        ("gainsay.toml", settings),
        ("AGENTS.md", "Old rule"),
        ("web/CLAUDE.md", "Web rule"),
    ]);
    let ran = world.write("AGENTS.md", "New rule").write("vendor/a.py", "x = 1\n").review("");
    assert_eq!(ran.coverage(), ["AGENTS.md: read", "shop.py: read", "vendor/a.py: skipped"]);
    let prompt = world.prompt("reader-review.1");
    let given = ["Python", "Old", "Go", "Web", "New"]
        .map(|name| prompt.contains(&format!("> {name} rule")));
    assert_eq!(given, [true, true, false, false, false]);
}

#[test]
fn repository_cannot_name_a_program() {
    let mut world = with_base(&[("gainsay.toml", "agent = 'false'\nsandbox = 'none'")]);
    world.set("GAINSAY_MODEL", "");
    world.write(world.outside(USERS_FILE), "model = 'none'");
    let ran = world.gainsay("review --no-run --format json").exits(3);
    assert_eq!(ran.json()["voices"], json!([]));
    assert!(ran.stdout.contains("`agent` in gainsay.toml was ignored"));
}

#[test]
fn mistake_in_a_file_or_a_flag_is_refused_by_name() {
    with_base(&[("gainsay.toml", "\nfailon = 'P0'")]).review("").refuses("line 2");
    with_base(&[("gainsay.toml", "exclude = ['[']")]).review("").refuses("`[`");
    let world = with_base(&[]);
    world.review("--fail-on P9").refuses("is not P0, P1, P2, P3 or none");
    world.review("--jobs 0").refuses("--jobs");
    world.review("--out missing/report.md").refuses("missing/report.md");
    assert!(world.calls().is_empty());
}
