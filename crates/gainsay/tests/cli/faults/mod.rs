//! Kills, crowds, full disks, damaged journals, and input past the limits.

mod crowd;
mod disk;
mod journal;
mod kills;
mod limits;

use serde_json::{Value, json};

use crate::world::World;
use crate::{council, fix, shop};

/// A world, and a command that does much in it.
struct Scenario {
    world: World,
    command: String,
    exit: i32,
}

impl Scenario {
    /// How many calls may be under way.
    const JOBS: usize = 2;

    fn new(world: World, command: &str, exit: i32) -> Self {
        let (agent, jobs) = (world.agent(), Self::JOBS);
        let agent = shell_words::quote(&agent);
        let command = format!("{command} --format json --jobs {jobs} --agent {agent}");
        Self { world, command, exit }
    }

    /// Uncommitted work with two readers, a proof, a suite and an objection.
    fn review() -> Self {
        let world = shop::reported(json!({"reproduction": shop::reproduction()}));
        world.write("pay.py", "refund(order)\n").script("examine", shop::objection());
        Self::new(world, "review --test-command true", 1)
    }

    /// A debate that ends in a recommendation, a manifest and a mark in the registry.
    fn council() -> Self {
        let world = council::code();
        let registry = "| Fix Description | Resolved By |\n|-|-|\n| Raise the limit | |\n";
        world.write("council-fix-registry.md", registry).commit("Note a regression");
        world.script(
            "recommend",
            council::findings([council::problem(json!({"resolves": ["R1"]}))]),
        );
        Self::new(world, "council --motion 'Merge this change' --rounds 1 --yes", 0)
    }

    /// A test, a fix and a commit on the branch.
    fn fix() -> Self {
        let world = fix::scripted(shop::world());
        world.review_and_run("--depth quick --test-command 'python3 -m unittest'").exits(1);
        Self::new(world, "fix --yes", 0)
    }

    /// The report and what is left in the repository, without the time and the cost.
    fn result(&self, mut report: Value) -> (String, String) {
        let fields = report.as_object_mut().unwrap();
        fields.retain(|name, _| !["usage", "created", "file"].contains(&name.as_str()));
        let report = format!("{report:#}");
        // unittest prints how long it took.
        let is_timing = |word: &&str| word.contains('.') && word.contains("s\\n");
        let left = "{ git status --porcelain; git diff HEAD; git log --branches --format='%T %s';
            git for-each-ref --format='%(refname)'; } | sed '/^index /d; s/[0-9-]*-council-//'";
        (report.split_inclusive(' ').filter(|word| !is_timing(word)).collect(), self.world.sh(left))
    }

    /// The result when nothing goes wrong. The repository is put back afterwards.
    fn undisturbed(&self) -> (String, String) {
        self.world.sh("cp -a . ../pristine");
        let result = self.result(self.world.gainsay(&self.command).exits(self.exit).json());
        self.reset();
        result
    }

    fn reset(&self) {
        self.world.sh("find . ../script/calls -mindepth 1 -delete; cp -a ../pristine/. .");
    }
}
