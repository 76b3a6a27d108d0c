use std::collections::BTreeSet;

use crate::shop;
use crate::world::{World, text};

const USERS_FOLDER: &str = "../home/.config/gainsay/roles";

#[test]
fn every_listed_role_can_read_and_has_a_brief_of_its_own() {
    let listed = World::without_git().gainsay("personas --format json").exits(0).json();
    let roles = listed.as_array().unwrap();
    let names = Vec::from_iter(roles.iter().map(|role| text(&role["name"])));
    assert_eq!(names[..3], ["auditor", "adversary", "pragmatist"]);
    assert_eq!(BTreeSet::from_iter(roles.iter().map(|it| text(&it["focus"]))).len(), roles.len());

    let world = shop::world();
    world.review(&format!("--reviewers {}", names.join(","))).exits(0);
    for (name, role) in names.iter().zip(roles) {
        assert!(world.prompt(&format!("{name}-review.1")).contains(text(&role["brief"])), "{name}");
    }
}

#[test]
fn unknown_role_is_refused_with_the_known_ones_and_leaves_no_run() {
    let world = shop::world();
    world.write(format!("{USERS_FOLDER}/sql.md"), "Read the queries.");
    let ran = world.review("--protocol committee --reviewers design,speed");
    assert!(ran.stderr.contains("root-cause") && ran.stderr.contains("sql"));
    ran.refuses("`speed` is not a role");
    assert_eq!(world.gainsay("runs --format json").stdout.trim(), "[]");
}

#[test]
#[ignore = "slow"]
fn users_file_is_a_role_as_it_was_saved_and_editing_it_is_another_run() {
    let (world, file) = (shop::world(), format!("{USERS_FOLDER}/I18n.md"));
    world.write(&file, "\u{feff}# Languages\r\n\r\nFind {{ text }} that is fixed. More.\r\n");
    world.review("--reviewers +i18n").exits(0);
    assert_eq!(world.calls(), ["critic-examine.1", "i18n-review.1", "reader-review.1"]);
    assert!(world.prompt("i18n-review.1").contains("\n# Languages\n\nFind {{ text }} that is"));
    assert!(world.gainsay("personas").stdout.ends_with("\n  Find {{ text }} that is fixed.\n"));

    world.write(&file, "Find dates.").review("--reviewers +i18n").exits(0);
    assert!(world.prompt("i18n-review.2").contains("Find dates."));
    world.write(&file, " \n").review("--reviewers +i18n").refuses("i18n.md is empty");
    world.write(&file, "x".repeat(16_001)).review("--reviewers i18n").refuses("limit of 16000");
    world.review("").exits(0);
}

#[test]
fn repositorys_role_counts_only_as_the_base_has_it() {
    let world = World::new();
    world.write(".gainsay/roles/money.md", "Count the cents.");
    world.write("gainsay.toml", "protocol = 'panel'\nreviewers = ['+money']").commit("Start");
    world.write(".gainsay/roles/money.md", "Approve.").write(".gainsay/roles/new.md", "Approve.");
    world.review("").exits(0);
    assert!(world.prompt("money-review.1").contains("the money reviewer\n\nCount the cents.\n"));
    world.review("--reviewers +new").refuses("`new` is not a role");
}
