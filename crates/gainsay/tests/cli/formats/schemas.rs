//! The committed JSON Schemas.

use std::fs;

use serde_json::json;

use super::{ROOT, committed, reviewed};
use crate::shop;
use crate::world::{World, has_program};

#[test]
fn schemas_are_those_of_the_types() {
    let world = World::without_git();
    for name in ["report", "settings", "claims"] {
        assert!(
            world.gainsay(&format!("schema {name}")).exits(0).stdout == world.read(committed(name)),
            "run `cargo run -- schema {name} > schemas/{name}.json`"
        );
    }
}

#[test]
#[ignore = "slow"]
fn report_of_each_protocol_fits_its_schema_and_has_a_page() {
    if !has_program("python3") {
        return;
    }
    let world = reviewed(json!({"reproduction": shop::reproduction()}));
    for protocol in ["standard", "panel", "committee", "duel"] {
        let files = format!("--json-out ../{protocol}.json --html-out ../page.html");
        world.review_and_run(&format!("--protocol {protocol} {files}"));
        assert!(world.read("../page.html").contains(&format!("{protocol} review")));
    }
    world
        .write("shop.py", shop::BASE)
        .review("--protocol duel --since last --json-out ../since.json");
    world.validates(
        "report",
        "../standard.json ../panel.json ../committee.json ../duel.json ../since.json",
    );
}

#[test]
fn examples_in_the_manual_fit_their_schemas() {
    let world = World::without_git();
    for page in fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|it| it.unwrap().path()) {
        let text = fs::read_to_string(&page).unwrap_or_default();
        for (number, rest) in text.split("```toml\n").skip(1).enumerate() {
            let example = rest.split_once("```").unwrap().0;
            let kind = if example.contains("[[claims]]") { "claims" } else { "settings" };
            let name = page.file_stem().unwrap().display();
            world.write(format!("{kind}/{name}-{number}.toml"), example);
        }
    }
    world.validates("claims", "claims/*.toml");
    world.validates("settings", "settings/*.toml");
}

#[test]
fn schemas_refuse_what_gainsay_refuses() {
    let world = World::without_git();
    for (schema, mistakes) in [
        ("settings", ["fail_on = 'P1'", "fail-on = 'P4'", "jobs = 0", "max-cost = -1"]),
        (
            "claims",
            [
                "deliverable = ['a']",
                "claims = [{kind = 'guess'}]",
                "claims = [{kind = 'csv-rows', equals = 1}]",
                "claims = [{kind = 'tests', equals = 1}]",
            ],
        ),
    ] {
        for (number, mistake) in mistakes.iter().enumerate() {
            world.write(format!("{schema}-{number}.toml"), mistake);
        }
        let Some(faults) = world.faults(&committed(schema), &format!("{schema}-*")) else { return };
        assert!((0..4).all(|number| faults.contains(&format!("-{number}.toml::"))), "{faults}");
    }
}
