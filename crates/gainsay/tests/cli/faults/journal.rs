//! Journals that are damaged, newer, or old.

use std::fs;
use std::path::PathBuf;

use rusqlite::Connection;
use rusqlite::config::DbConfig;
use serde_json::{Value, json};

use crate::shop;
use crate::world::{World, has_program, text};

const PAGE_BYTES: usize = 4096;

/// gainsay 0.1 made it in the shop, and `format-1.json` holds what `show` printed of each run.
/// Neither file is ever made again: users have such journals.
const FORMAT_1: &[u8] = include_bytes!("format-1.sqlite");

fn path(world: &World) -> PathBuf {
    world.current.join(".git/gainsay/journal.sqlite")
}

/// Whether a value says all that an earlier one did.
fn includes(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(_), Value::Object(old)) => {
            old.iter().all(|(key, old)| includes(&new[key], old))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[test]
#[ignore = "slow"]
fn journal_of_format_1_opens_whole() {
    let world = shop::world();
    world.write(path(&world), FORMAT_1);
    let shown: Vec<Value> = serde_json::from_str(include_str!("format-1.json")).unwrap();
    assert_eq!(world.gainsay("runs").exits(0).stdout.lines().count(), shown.len());
    for old in &shown {
        let show = |format| world.gainsay(&format!("show {} --format {format}", text(&old["run"])));
        let new = show("json").exits(0).json();
        assert!(includes(&new, old), "{new:#}\n{old:#}");
        show("markdown").exits(0);
    }

    let [waiting, .., review] = &shown[..] else { panic!("runs are missing") };
    let (run, request) = (text(&waiting["run"]), text(&waiting["requests"][0]["id"]));
    let answer = shop::agreement().to_string();
    world.gainsay_with_input(&format!("answer {run} {request}"), answer).exits(0);
    // If the prompts have changed since, it has new questions.
    let resumed = world.gainsay(&format!("resume {run}"));
    assert!([0, 1, 5].contains(&resumed.code), "{}", resumed.stderr);
    assert!(world.gainsay("undismiss").stdout.contains("Names are trimmed on purpose"));
    if has_program("python3") {
        world.gainsay(&format!("recheck {}", text(&review["run"]))).exits(1);
    }
}

#[test]
fn journal_that_is_not_one_is_reported_and_left_untouched() {
    let world = shop::world();
    let foreign = world.outside("foreign");
    Connection::open(&foreign).unwrap().execute_batch("CREATE TABLE theirs (a)").unwrap();
    let cut = FORMAT_1[..FORMAT_1.len() / 2].to_vec();
    for content in [Vec::new(), b"rubbish ".repeat(1000), cut, fs::read(foreign).unwrap()] {
        world.write(path(&world), &content).review("").refuses("damaged");
        assert!(fs::read(path(&world)).unwrap() == content);
    }
    fs::rename(path(&world), world.outside("aside")).unwrap();
    world.review("").exits(0);
}

#[test]
#[ignore = "slow"]
fn lost_page_is_reported_and_never_changes_a_report() {
    let world = shop::reported(json!({}));
    let findings = world.review("").json()["findings"].take();
    let whole = fs::read(path(&world)).unwrap();
    let mut refusals = 0;
    for start in (0..whole.len()).step_by(PAGE_BYTES) {
        let mut damaged = whole.clone();
        damaged[start..start + PAGE_BYTES].fill(0);
        let ran = world.write(path(&world), &damaged).gainsay("resume --format json");
        if ran.code == 2 {
            ran.refuses("damaged");
            refusals += 1;
        } else {
            assert_eq!(ran.exits(1).json()["findings"], findings);
        }
    }
    assert!(refusals > 0 && world.calls().len() == 2);
}

#[test]
fn newer_journal_is_refused_untouched_even_with_its_log() {
    let world = shop::world();
    world.review("").exits(0);
    let newer = Connection::open(path(&world)).unwrap();
    newer.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    newer.pragma_update(None, "user_version", 99).unwrap();
    drop(newer);
    let files =
        || ["sqlite", "sqlite-wal"].map(|it| fs::read(path(&world).with_extension(it)).unwrap());
    let before = files();
    for command in ["review", "runs", "resume", "undismiss"] {
        world.gainsay(command).refuses("newer gainsay");
    }
    assert!(files() == before);
}
