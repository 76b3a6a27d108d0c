//! A usual size against ten times as much, in one respect at a time.

use crate::model::Model;
use crate::repository::{PANEL, Repository, Shape};
use crate::stopwatch::race;
use crate::table::{Table, judged};

const ROUNDS: usize = 5;
const FACTOR: usize = 10;

/// Makes the input of a size.
type Setup = fn(usize) -> (Repository, Model);

const RESPECTS: [(&str, usize, Setup); 6] = [
    ("Changed lines", 2_000, |lines| instant(Shape::of(lines))),
    ("Changed lines, again", 20_000, |lines| instant(Shape::of(lines))),
    ("Changed files", 100, |files| {
        instant(Shape { changed_files: files, ..Shape::of(files * 20) })
    }),
    ("Files in the repository", 2_000, |files| {
        instant(Shape { other_files: files - 1, ..Shape::of(20) })
    }),
    ("Findings", 90, |findings| {
        (Repository::new(Shape::of(1_000)), Model { findings: findings / 3, ..Model::INSTANT })
    }),
    ("Stored runs", 50, with_stored_runs),
];

pub fn compare() -> Result<Table, String> {
    let mut table =
        Table::new(&["What grows", "From", "To", "Time, as a factor", "Memory, as a factor"]);
    for (respect, usual, setup) in RESPECTS {
        let [small, large] = [usual, usual * FACTOR].map(setup);
        let review = |(repository, model): &(Repository, Model)| repository.review(PANEL, *model);
        let [small, large] = race(ROUNDS, [&|| review(&small), &|| review(&large)]);
        table.row([
            respect.to_owned(),
            format!("{usual}: {small}"),
            format!("{}: {large}", usual * FACTOR),
            judged(large.seconds / small.seconds, Some(FACTOR as f64)),
            judged(large.megabytes / small.megabytes, Some(FACTOR as f64)),
        ]);
    }
    Ok(table)
}

fn instant(shape: Shape) -> (Repository, Model) {
    (Repository::new(shape), Model::INSTANT)
}

fn with_stored_runs(runs: usize) -> (Repository, Model) {
    let (repository, model) = instant(Shape::of(20));
    repository.write("home/.config/gainsay/gainsay.toml", &format!("keep-runs = {runs}\n"));
    for _ in 0..runs {
        repository.review(PANEL, model);
    }
    (repository, model)
}
