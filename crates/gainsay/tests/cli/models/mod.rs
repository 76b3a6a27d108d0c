//! The back ends: real agent programs and real HTTP, with a mock in the vendor's place.

mod apis;
mod choice;
mod cost;
mod doctor;
mod keys;
mod llama;
pub mod mock;
mod programs;
mod refusals;
mod script;
mod setbacks;
mod skills;
mod stand_ins;
mod vendors;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use self::mock::Mock;
use crate::world::{Ran, World, tool};

/// It has no shape that gives it away as a key.
pub const KEY: &str = "plain-dummy-for-the-mock";

/// A vendor whose reader gives this answer, and whose critic agrees.
pub fn vendor_answering(review: Value) -> Mock {
    Mock::new(move |request| {
        let answer =
            if script::is_critic(request) { script::answer(request) } else { review.clone() };
        vendors::reply(request, || vendors::Say::Text(answer.to_string()))
    })
}

impl World {
    /// A JSON review by a model at a mock, in which no code runs.
    fn review_at(&self, mock: &Mock, model: &str, args: &str) -> Ran {
        self.gainsay(&format!(
            "review --format json --no-run --model {model} --base-url {} {args}",
            mock.url
        ))
    }

    fn own_settings(&self, text: &str) {
        self.write(self.outside("home/.config/gainsay/gainsay.toml"), text);
    }

    /// Leaves only git on `PATH`, and no model named, so that just what a test adds is detected.
    fn detecting(mut self) -> Self {
        self.sh("mkdir ../bin && ln -s \"$(command -v git)\" ../bin");
        self.set("PATH", self.outside("bin"));
        self.set("GAINSAY_MODEL", "");
        self
    }

    /// Puts a shell script in an agent program's place.
    fn stand_in(&self, name: &str, script: &str) {
        use std::os::unix::fs::PermissionsExt;
        let path = self.outside("bin").join(name);
        self.write(&path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

impl Ran {
    /// Checks that the review is incomplete, with all these words among the reasons.
    #[track_caller]
    fn lacks(self, words: &[&str]) -> Self {
        let gaps = self.json()["gaps"].to_string();
        assert!(words.iter().all(|it| gaps.contains(it)), "{words:?} is not in {gaps}");
        self.exits(3)
    }

    fn usage(&self) -> Value {
        self.json()["usage"].clone()
    }
}

/// Something that `.ci/install-models` has installed. `PATH` is never searched.
fn installed(path: &str) -> Option<PathBuf> {
    tool("models", path)
}
