//! Measures commands. A small process stands between, since a child inherits its parent's peak memory.

use std::fmt;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub const ARGUMENT: &str = "--stopwatch";

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Of the largest process: the tool, or one that it started.
    pub megabytes: f64,
}

impl Cost {
    /// Runs what [`command`] made, and checks how it exits.
    pub fn of(command: &mut Command, expected_code: i32) -> Self {
        let output = command.output().expect("the stopwatch starts");
        let complaint = String::from_utf8_lossy(&output.stderr);
        let (code, seconds, bytes): (i32, f64, f64) =
            serde_json::from_slice(&output.stdout).expect(&complaint);
        assert_eq!(code, expected_code, "{complaint}");
        Self { seconds, megabytes: bytes / 1e6 }
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} ms, {:.0} MB", self.seconds * 1e3, self.megabytes)
    }
}

/// The median cost of each contender. They take turns, after one round that does not count.
pub fn race<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> Cost; N]) -> [Cost; N] {
    let rounds: Vec<_> = (0..=rounds).map(|_| contenders.map(|run| run())).collect();
    std::array::from_fn(|contender| {
        let costs = rounds[1..].iter().map(|round| round[contender]);
        Cost {
            seconds: median(costs.clone().map(|cost| cost.seconds)),
            megabytes: median(costs.map(|cost| cost.megabytes)),
        }
    })
}

pub fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// A command whose first argument is the program to measure.
pub fn command() -> Command {
    let mut command = Command::new(std::env::current_exe().expect("this program has a path"));
    command.arg(ARGUMENT);
    command
}

/// The process between.
pub fn watch(words: &[String]) {
    let started = Instant::now();
    let child = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).spawn();
    let used = child.and_then(|child| child.wait4()).expect("the program starts");
    let seconds = started.elapsed().as_secs_f64();
    println!("{}", serde_json::json!([used.status.code(), seconds, used.rusage.maxrss]));
}
