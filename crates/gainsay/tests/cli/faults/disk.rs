//! A disk that fills up: a real one, in a mount namespace of the test's own.

use std::io::{BufRead, BufReader};
use std::process::Child;

use super::Scenario;
use crate::shop;
use crate::world::{Ran, World, finish, has, has_program};

/// A small file system over a folder. Only the commands that are run through it see it.
struct Disk<'a> {
    world: &'a World,
    folder: &'a str,
    holder: Child,
}

impl<'a> Disk<'a> {
    fn over(world: &'a World, folder: &'a str) -> Option<Self> {
        let mount =
            format!("mkdir -p {folder}; mount -t tmpfs -o size=16m small {folder}; echo; cat");
        let holder = world.command("unshare").args(["-rm", "sh", "-ec", &mount]).spawn();
        let disk = holder.ok().and_then(|mut holder| {
            let is_mounted = BufReader::new(holder.stdout.take()?).lines().next().is_some();
            Some(Self { world, folder, holder }).filter(|_| is_mounted)
        });
        has("a user namespace in which to mount a tmpfs", disk.is_some());
        disk
    }

    fn sh(&self, script: &str) -> Ran {
        let (holder, folder) = (self.holder.id().to_string(), self.world.current.to_str().unwrap());
        let mut command = self.world.command("nsenter");
        command.args(["-U", "-m", "-t", &holder, "--preserve-credentials", "env", "-C", folder]);
        finish(command.args(["sh", "-ec", script]), b"")
    }

    fn gainsay(&self, args: &str) -> Ran {
        self.sh(&format!("{} {args}", shell_words::quote(env!("CARGO_BIN_EXE_gainsay"))))
    }

    /// Runs gainsay with only so much room.
    fn gainsay_within(&self, kilobytes: usize, args: &str) -> Ran {
        let ballast = format!("{}/ballast", self.folder);
        self.sh(&format!("cat /dev/zero > {ballast} || truncate -s -{kilobytes}K {ballast}"))
            .exits(0);
        let ran = self.gainsay(args);
        self.sh(&format!("rm {ballast}")).exits(0);
        ran
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        // This closes its input.
        let _ = self.holder.wait();
    }
}

/// More room each time, until it is enough. No want of room may leave a trace in the report.
#[test]
#[ignore = "slow"]
fn review_names_the_cause_and_gives_the_same_report_once_there_is_room() {
    let mut scenario = Scenario::review();
    scenario.world.set("GAINSAY_STATE_DIR", scenario.world.outside("tmp/state"));
    let Some(disk) = Disk::over(&scenario.world, "../tmp").filter(|_| has_program("python3"))
    else {
        return;
    };
    let report = |ran: Ran| scenario.result(ran.exits(scenario.exit).json()).0;
    let expected = report(disk.gainsay(&scenario.command));
    let mut kilobytes = 0;
    loop {
        disk.sh("rm -r ../tmp/state").exits(0);
        let ran = disk.gainsay_within(kilobytes, &scenario.command);
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert_eq!(report(disk.gainsay(&scenario.command)), expected, "after:\n{said}");
        if !["No space left", "disk is full", "disk space"].iter().any(|it| said.contains(it)) {
            assert!(kilobytes > 0 && report(ran) == expected, "{said}");
            break;
        }
        kilobytes += 40 + kilobytes / 4;
    }
}

#[test]
fn file_that_people_edit_is_never_left_half_written() {
    let world = shop::reported(serde_json::json!({}));
    world.review("").exits(1);
    let Some(disk) = Disk::over(&world, ".gainsay") else { return };
    disk.sh("echo '# Ours.' > .gainsay/dismissed.toml").exits(0);
    let dismiss = "dismiss F1 --share --reason Wanted";
    disk.gainsay_within(0, dismiss).refuses("No space left");
    assert_eq!(disk.sh("cat .gainsay/*").stdout, "# Ours.\n");
    disk.gainsay(dismiss).exits(0);
    assert!(disk.sh("cat .gainsay/*").stdout.contains("Wanted"));
}
