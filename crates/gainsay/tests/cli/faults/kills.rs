//! `kill -9` at seeded moments. `GAINSAY_TEST_KILLS` sets how many each scenario gets.

use std::collections::BTreeSet;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use super::Scenario;
use crate::world::{Ran, World, eventually, has, has_program, text};

const KILLS_IN_A_RUN: usize = 8;

#[test]
#[ignore = "slow"]
fn review_gives_the_same_report() {
    if has_program("python3") {
        survives(&Scenario::review(), 70);
    }
}

#[test]
#[ignore = "slow"]
fn council_gives_the_same_recommendation_and_files() {
    survives(&Scenario::council(), 60);
}

#[test]
#[ignore = "slow"]
fn fix_gives_the_same_report_and_one_commit() {
    if has_program("python3") {
        survives(&Scenario::fix(), 70);
    }
}

fn survives(scenario: &Scenario, kills: usize) {
    if !has("Linux", cfg!(target_os = "linux")) {
        return;
    }
    let mut left = env::var("GAINSAY_TEST_KILLS").map_or(kills, |it| it.parse().unwrap());
    let (mut rng, start) = (Rng::with_seed(1), Instant::now());
    let expected = scenario.undisturbed();
    let mut lifespan = start.elapsed() / 2;
    while left > 0 {
        let moments =
            (0..left.min(KILLS_IN_A_RUN)).map(|_| (lifespan.mul_f64(rng.f64()), rng.bool()));
        let (ran, killed) = run(scenario, moments);
        assert_eq!(scenario.result(ran.exits(scenario.exit).json()), expected);
        scenario.reset();
        left -= killed;
        // Whatever the load, the kills are to spread over the whole run.
        lifespan = lifespan.mul_f64(if killed == KILLS_IN_A_RUN { 1.3 } else { 0.9 });
    }
}

/// Takes a run to its end, and counts the kills. Each comes after its delay, some to all children.
fn run(scenario: &Scenario, mut moments: impl Iterator<Item = (Duration, bool)>) -> (Ran, usize) {
    let Scenario { world, command, .. } = scenario;
    let name = command.split(' ').next().unwrap();
    let mut kills = 0;
    loop {
        let known = stored(world, "SELECT key FROM effects");
        let is_begun = stored(world, "SELECT command FROM runs").contains(name);
        let args = if is_begun { "resume --format json" } else { command };
        let child = world.gainsay_command(args).process_group(0).spawn().unwrap();
        if let Some((delay, with_its_group)) = moments.next() {
            thread::sleep(delay);
            let kill = if with_its_group { kill_process_group } else { kill_process };
            kill(Pid::from_child(&child), Signal::KILL).unwrap();
        }
        let output = child.wait_with_output().unwrap();
        eventually(|| !has_process(world));

        let (asked, now_known) = (take_calls(world), stored(world, "SELECT key FROM effects"));
        assert!(asked.is_disjoint(&known), "asked again: {asked:?}");
        let lost = Vec::from_iter(asked.difference(&now_known));
        assert!(lost.len() <= Scenario::JOBS, "more were lost than were under way: {lost:?}");
        if output.status.signal() != Some(Signal::KILL.as_raw()) {
            return (output.into(), kills);
        }
        kills += 1;
    }
}

/// Reads a copy of the journal, so that its recovery is left to the program.
fn stored(world: &World, query: &str) -> BTreeSet<String> {
    let (folder, copy) = (world.current.join(".git/gainsay"), tempfile::tempdir().unwrap());
    if !folder.join("journal.sqlite").exists() {
        return BTreeSet::new();
    }
    for name in ["journal.sqlite", "journal.sqlite-wal"] {
        let _ = fs::copy(folder.join(name), copy.path().join(name));
    }
    let journal = rusqlite::Connection::open(copy.path().join("journal.sqlite")).unwrap();
    let mut query = journal.prepare(query).unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// The ids of the requests since the last look. A model that was killed may not have noted its own.
fn take_calls(world: &World) -> BTreeSet<String> {
    let id = |call: String| {
        let folder = world.outside("script/calls").join(call);
        let request = fs::read(folder.join("request.json")).unwrap_or_default();
        fs::remove_dir_all(folder).unwrap();
        Some(text(&serde_json::from_slice::<Value>(&request).ok()?["id"]).to_owned())
    };
    world.calls().into_iter().filter_map(id).collect()
}

fn has_process(world: &World) -> bool {
    let mut processes = fs::read_dir("/proc").unwrap().flatten();
    processes.any(|it| {
        it.path().join("cwd").read_link().is_ok_and(|it| it.starts_with(world.outside("")))
    })
}
