//! `gainsay verify`.

mod data;
mod deliveries;
mod delivery;
mod duel;
mod http;
mod runs;
mod ticket;

use serde_json::Value;

use crate::world::{Ran, World, text};

type Files<'a> = &'a [(&'a str, &'a str)];

/// On the branch `work`, one commit after `main`.
fn delivered(base: Files, head: Files) -> World {
    let world = World::new();
    for (files, branch) in [(base, "main"), (head, "work")] {
        world.git(&format!("switch --quiet --force-create {branch}"));
        files.iter().for_each(|(path, content)| _ = world.write(path, content));
        world.commit("Work");
    }
    world
}

impl World {
    fn verify(&self, claims: &str, args: &str) -> Ran {
        self.write(self.outside("claims.toml"), claims);
        self.gainsay(&format!("verify --claims ../claims.toml {args}"))
    }

    /// Checks that each claim, an inline table's fields, gives a row that starts and goes on so.
    #[track_caller]
    fn finds(&self, args: &str, cases: &[(&str, &str, &str)]) -> Ran {
        let claims: String = cases.iter().map(|(claim, ..)| format!("{{{claim}}},\n")).collect();
        let ran = self.verify(&format!("claims = [\n{claims}]"), &format!("--format json {args}"));
        let rows = ran.criteria();
        assert_eq!(rows.len(), cases.len());
        for ((claim, result, words), row) in cases.iter().zip(&rows) {
            assert!(
                row["result"] == *result && text(&row["output"]).contains(words),
                "{claim}\n{row:#}"
            );
        }
        ran
    }
}

impl Ran {
    #[track_caller]
    fn criteria(&self) -> Vec<Value> {
        self.json()["criteria"].as_array().cloned().unwrap_or_default()
    }

    /// Each criterion that is not met, as `id result: output`.
    #[track_caller]
    fn shortfalls(&self) -> Vec<String> {
        let rows = self.criteria().into_iter().filter(|row| row["result"] != "met");
        rows.map(|it| {
            format!("{} {}: {}", text(&it["id"]), text(&it["result"]), text(&it["output"]))
        })
        .collect()
    }

    /// The first line, which has to be the last too.
    #[track_caller]
    fn verdict(&self) -> &str {
        let first = self.stdout.lines().next();
        assert_eq!(first, self.stdout.lines().last());
        first.unwrap()
    }
}
