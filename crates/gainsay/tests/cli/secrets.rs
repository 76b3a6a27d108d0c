//! What models see of secrets, and what a dismissal of one covers.

use std::fs;

use itertools::Itertools;
use rusqlite::Connection;
use serde_json::json;

use crate::checks::{changed, raised, review};
use crate::shop;
use crate::world::{World, rows, text};

fn token(seed: usize) -> String {
    format!("ghp_{}{seed:04}", "q7Zw".repeat(8))
}

/// A text with `[masked]` for each placeholder.
pub fn untagged(text: &str) -> String {
    let mut parts = text.split("[masked:");
    let start = parts.next().unwrap_or_default();
    [start].into_iter().chain(parts.map(|part| &part["01234567]".len()..])).join("[masked]")
}

fn dismiss(world: &World, finding: &str) {
    world.gainsay(&format!("dismiss {finding} --reason dummy")).exits(0);
}

/// Reviews all that is not committed, with no model.
fn standings(world: &World) -> Vec<String> {
    let ran = world.gainsay("review --uncommitted --model none --no-run --format json");
    rows(&ran.json()["findings"], |it| {
        format!("{} {} {}", text(&it["standing"]), text(&it["file"]), it["line"])
    })
}

#[test]
fn each_secret_has_one_placeholder_everywhere_and_can_be_cited() {
    let world = World::new();
    world.write(".env", "DB_PASS=swordfish\n").write("db.py", "connect('swordfish')\n");
    world.write("a.py", "password = 'hunter2'\ntoken = oauth2_access_token\n").commit("Start");
    world.write("a.py", "password = 'hunter3'\ntoken = oauth2_refresh_token\nuse('swordfish')\n");
    let script = world.outside("script");
    let script = script.display();
    world.script("review.sh", format!("cat .env db.py a.py > {script}/seen; cat {script}/answer"));
    let citation = json!({"file": "a.py", "line": 1, "quote": "password = '[masked:0123abcd]'"});
    world.script("answer", shop::review([crate::world::with(shop::finding(), citation)]));

    let ran = world.review("--uncommitted");
    assert!(!ran.standings().iter().any(|it| it.ends_with("discarded")), "{}", ran.stdout);
    let (seen, prompt) =
        (world.read(world.outside("script/seen")), world.prompt("reader-review.1"));
    let tags =
        |text: &str| text.split("[masked:").skip(1).map(|it| it[..8].to_owned()).collect_vec();
    let [in_env, in_old_file, password, in_new_line] = &tags(&seen)[..] else { panic!("{seen}") };
    assert!(in_env == in_old_file && in_env == in_new_line && in_env != password);
    assert!(tags(&prompt).contains(password) && prompt.contains("oauth2_refresh_token"));
    let passwords = prompt.lines().filter(|line| line.contains("password = '"));
    assert_eq!(passwords.flat_map(tags).unique().count(), 2);
    for shown in [&seen, &prompt, &ran.stdout] {
        assert!(!shown.contains("hunter") && !shown.contains("swordfish"));
    }
    assert_eq!(world.review("--uncommitted").json()["usage"]["calls"], 0);
}

#[test]
#[ignore = "slow"]
fn what_ci_caches_is_enough_to_reuse_an_answer_about_a_secret() {
    const CACHED: [&str; 2] = ["journal.sqlite*", "store/*/placeholder-key"];
    for job in
        [include_str!("../../../../action.yml"), include_str!("../../../../ci/gitlab/gainsay.yml")]
    {
        assert!(CACHED.iter().all(|path| job.contains(&format!("gainsay-state/{path}"))));
    }
    let mut world = shop::world();
    world.set("GAINSAY_STATE_DIR", world.outside("state"));
    world.write("a.py", "password = 'hunter2'\n").commit("Log in");
    let calls = || world.review("").json()["usage"]["calls"].clone();
    assert_ne!(calls(), 0);
    let cached = CACHED.join(" ");
    world.sh(&format!("cd ../state; tar cf ../cache.tar {cached}; rm -r ./*; tar xf ../cache.tar"));
    assert_eq!(calls(), 0);
}

#[test]
fn changed_setting_and_a_script_named_credentials_are_read() {
    let world = World::new();
    world.write("prod.env", "REQUIRE_AUTH=true\nDB_PASSWORD=swordfish\n").commit("Start");
    world.write("prod.env", "REQUIRE_AUTH=false\nDB_PASSWORD=swordfish\n");
    world.write("bin/credentials", "#!/bin/sh\nTOKEN=$(vault read \"$1\")\ncleanup\n");
    world.commit("Change");
    world.script("review", shop::review([])).review("HEAD").exits(0);
    let prompt = world.prompt("reader-review.1");
    for line in ["REQUIRE_AUTH=false", "TOKEN=$(vault read \"$1\")", "cleanup"] {
        assert!(prompt.contains(line), "{line}");
    }
    assert!(!prompt.contains("swordfish"));
}

#[test]
fn names_settings_public_keys_and_slides_are_no_findings() {
    let public =
        format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", "Ab1x".repeat(16));
    let head = [
        ("a.py", "load('sk-SK-translation-messages.json', 'ASIAPACIFICHEADQUARTERS')\n"),
        (".env.development", "PORT=3000\nAPP_TITLE=The shop\n"),
        ("signing.key", &public),
        ("talk.key", "PK\x03\x04\0\0slides"),
    ];
    assert_eq!(raised(&review(&changed(&[], &head, "Change"), "--no-run")), [""; 0]);
    let der = [("server.key", "0\x2e\x02\x01\0\x30\x05")];
    assert_eq!(
        raised(&review(&changed(&[], &der, "Change"), "--no-run")),
        ["P1 upheld server.key:1"]
    );
}

#[test]
#[ignore = "slow"]
fn dismissal_covers_its_own_secret_on_any_machine_and_no_other() {
    for (path, line) in [("a.py", "call('VALUE')\n"), (".env", "SERVICE_PASSWORD=VALUE\n")] {
        let world = changed(&[], &[("b.txt", "b")], "Start");
        let line = |seed| line.replace("VALUE", &token(seed));
        world.write(path, line(1)).git("add --all");
        assert_eq!(standings(&world), [format!("upheld {path} 1")]);
        dismiss(&world, "F1");

        world.sh("find .git/gainsay -name placeholder-key -delete");
        world.write(path, line(2) + &line(1));
        assert_eq!(standings(&world), [format!("upheld {path} 1"), format!("dismissed {path} 2")]);
    }
}

#[test]
#[ignore = "slow"]
fn eleventh_token_blocks_when_ten_are_dismissed() {
    let world = changed(&[], &[("b.txt", "b")], "Start");
    (0..11)
        .for_each(|seed| _ = world.write(format!("a{seed}.py"), format!("f('{}')", token(seed))));
    world.commit("Change");
    review(&world, "--no-run").exits(1);
    (1..=10).for_each(|number| dismiss(&world, &format!("F{number}")));
    review(&world, "--no-run").exits(1);
}

#[test]
fn dismissal_of_version_0_1_covers_the_secrets_that_its_run_had() {
    let world = changed(&[], &[("b.txt", "b")], "Start");
    let lines = |count| (1..=count).map(|seed| format!("f('{}')\n", token(seed))).join("");
    world.write("a.py", lines(2));
    let ran = world.gainsay("review --uncommitted --model none --no-run --format json");
    // That version had no tags, and other fingerprints.
    let journal = Connection::open(world.current.join(".git/gainsay/journal.sqlite")).unwrap();
    let report: String =
        journal.query_row("SELECT report FROM runs", [], |row| row.get(0)).unwrap();
    let report = untagged(&report).replace(text(&ran.finding()["fingerprint"]), "0123456789abcdef");
    journal.execute("UPDATE runs SET report = ?", [report]).unwrap();
    dismiss(&world, "F1");
    fs::remove_file(world.current.join(".git/gainsay/dismissals-upgraded")).unwrap();

    world.write("a.py", lines(3));
    assert_eq!(standings(&world), ["upheld a.py 3", "dismissed a.py 1", "dismissed a.py 2"]);
}
