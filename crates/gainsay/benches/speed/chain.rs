//! With a model that takes a fixed time: the wall time, against that of the calls that must wait
//! for each other.

use std::collections::HashSet;
use std::time::Duration;

use crate::model::{self, Model};
use crate::repository::{Repository, Shape};
use crate::stopwatch::race;
use crate::table::{Table, judged};

const ROUNDS: usize = 1;
const MODEL: Model = Model { delay: Duration::from_secs(2), ..Model::INSTANT };

/// Changed lines and flags. There are jobs enough for all calls that can run at once.
const REVIEWS: [(usize, &str); 5] = [
    (2_000, "--protocol standard"),
    (2_000, "--protocol panel"),
    (2_000, "--protocol duel"),
    (2_000, "--protocol committee --jobs 8"),
    (20_000, "--protocol panel --jobs 32"),
];

pub fn compare() -> Result<Table, String> {
    let mut table =
        Table::new(&["Changed lines", "Flags", "Calls", "Longest chain", "Time", "As a share"]);
    for (lines, flags) in REVIEWS {
        let repository = Repository::new(Shape::of(lines));
        let [cost] = race(ROUNDS, [&|| repository.review(&format!("--base main {flags}"), MODEL)]);
        let calls = model::calls(&repository);
        // All agree, so no step has a second round.
        let steps: HashSet<_> = calls.iter().map(|call| &call.step).collect();
        let chain = MODEL.delay.as_secs_f64() * steps.len() as f64;
        table.row([
            lines.to_string(),
            format!("`{flags}`"),
            calls.len().to_string(),
            format!("{chain} s"),
            format!("{:.2} s", cost.seconds),
            judged(cost.seconds / chain, Some(1.1)),
        ]);
    }
    Ok(table)
}
