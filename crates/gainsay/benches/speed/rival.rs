//! gainsay against `adverse`, on the same changes and with the same model.

use std::fs;
use std::process::Command;

use crate::model::{self, Model};
use crate::repository::{PANEL, Repository, Shape};
use crate::stopwatch::{Cost, race};
use crate::table::Table;

const ROUNDS: usize = 21;

const CHANGED_LINES: [usize; 3] = [20, 2_000, 20_000];

pub fn compare() -> Result<Table, String> {
    Command::new("adverse").arg("help").output().map_err(|error| {
        format!("cannot start adverse ({error}); run `npm install --global adverse@0.2.1`")
    })?;
    let mut table = Table::new(&[
        "Changed lines",
        "gainsay",
        "adverse",
        "Calls",
        "Time, as a share",
        "Memory, as a share",
        "gainsay with an empty cache",
    ]);
    for lines in CHANGED_LINES {
        let repository = Repository::new(Shape::of(lines));
        let gainsay = || repository.review(PANEL, Model::INSTANT);
        let adverse = || {
            let mut command = repository.timed("adverse", "review --diff main --agent");
            Cost::of(command.arg(Model::INSTANT.command(&repository)), 0)
        };
        let [ours, theirs] = race(ROUNDS, [&gainsay, &adverse]);
        let their_calls = model::calls(&repository).len();
        let from_nothing = || {
            fs::remove_dir_all(repository.path("home/.cache")).unwrap();
            gainsay()
        };
        let [first] = race(5, [&from_nothing]);
        table.row([
            lines.to_string(),
            ours.to_string(),
            theirs.to_string(),
            format!("{} and {their_calls}", model::calls(&repository).len()),
            format!("{:.2}", ours.seconds / theirs.seconds),
            format!("{:.2}", ours.megabytes / theirs.megabytes),
            first.to_string(),
        ]);
    }
    Ok(table)
}
