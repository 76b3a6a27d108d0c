//! `gainsay eval`, on a corpus about the shop.

mod clones;
mod figures;
mod host;
mod sources;

use std::ops::Deref;

use serde_json::{Value, json};

use crate::shop;
use crate::world::{Ran, World, listed, with};

const LABEL: &str = "The threshold of free shipping is exclusive now.";

/// The shop as the clone `repo`. After the regression come a harmless commit and the fix.
struct Study {
    world: World,
    commits: [String; 3],
}

impl Deref for Study {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Study {
    fn new() -> Self {
        let mut world = shop::world();
        let [base, head] = ["HEAD^", "HEAD"].map(|name| world.git(&format!("rev-parse {name}")));
        let harmless = world.write("tax.py", "RATE = 20\n").commit("Add the rate");
        world.write("shop.py", shop::BASE).write("later.txt", "hindsight").commit("Fix: hindsight");
        world.current = world.outside("");
        world.script("match", rulings(true));
        Self { world, commits: [base, head, harmless] }
    }

    fn regression(&self, fields: Value) -> Value {
        let defect = json!({"file": "shop.py", "line_start": 2, "line_end": 2, "summary": LABEL});
        let case = json!({
            "id": "threshold", "repo": "acme/repo", "kind": "regression", "language": "Python",
            "base": self.commits[0], "head": self.commits[1], "defects": [defect],
        });
        with(case, fields)
    }

    fn control(&self, fields: Value) -> Value {
        let [_, base, head] = &self.commits;
        let own = json!({"id": "rate", "kind": "clean", "base": base, "head": head, "defects": []});
        with(self.regression(own), fields)
    }

    fn corpus(&self, cases: &[Value]) -> &Self {
        self.write("cases.jsonl", cases.iter().map(|case| format!("{case}\n")).collect::<String>());
        self
    }

    /// By the scripted model, one review at a time.
    fn run(&self, args: &str) -> Ran {
        let agent = self.agent_flag();
        self.gainsay(&format!("eval --parallel 1 {agent} {args}"))
    }

    /// The JSON report of single readings of the corpus.
    #[track_caller]
    fn quick(&self, args: &str) -> Value {
        self.run(&format!("cases.jsonl --depth quick --no-run --format json {args}"))
            .exits(0)
            .json()
    }
}

fn rulings(same: bool) -> Value {
    json!({"rulings": [{"pair": 1, "same": same, "reason": "I compared them."}]})
}

/// A figure of a report, as `1/2`.
fn share(report: &Value, figure: &str) -> String {
    let rate = &report["figures"][figure];
    format!("{}/{}", rate["count"], rate["of"])
}

/// Each finished review, as `case outcome`.
fn outcomes(report: &Value) -> Vec<String> {
    listed(&report["trials"], &["case", "outcome"])
}
