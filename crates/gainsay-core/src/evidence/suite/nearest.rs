//! Runs as much as it can of a suite that is too long, the tests nearest to the change first.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;

use super::choose::names_for;
use super::{Comparer, Comparison, SuitePair};
use crate::base::error::Result;
use crate::base::paths;
use crate::base::text::{count, has_word};
use crate::domain::change::Side;
use crate::ecosystem::{self, Suite};
use crate::engine::Flow;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Changed,
    NamedAfterAChangedFile,
    MentionsAChangedFile,
    Far,
}

/// Compares ever larger batches of test files, until one fails or the suite's time is spent again.
///
/// There is no result if the runner cannot be given files, or no batch ended in time.
pub async fn compare(comparer: &Comparer<'_>, pair: &SuitePair) -> Flow<Option<Comparison>> {
    let files = by_distance(comparer, pair)?;
    let (mut all, mut ran, mut spent) = (Comparison::default(), 0, Duration::ZERO);
    while ran < files.len() && spent < comparer.sides.time && all.confirmed.is_empty() {
        let alike = files[ran..].iter().take_while(|(distance, _)| *distance == files[ran].0);
        // Each batch starts the runner anew, and one that runs out of time is lost as a whole.
        let batch = alike.take(ran.max(1)).map(|(_, file)| *file).collect_vec();
        let narrowed = |side, suite: &Suite| {
            let own = batch.iter().copied().filter(|file| comparer.sides.snapshot.has(side, file));
            suite.narrowed_to_files(own).unwrap_or_else(|| Suite::removed(&suite.folder))
        };
        let (base, head) = (narrowed(Side::Base, &pair.base), narrowed(Side::Head, &pair.head));
        let runs = comparer.first_runs(&SuitePair { base, head }).await?.ok();
        let Some(mut runs) = runs.filter(|runs| !runs.is_too_long()) else { break };
        all.absorb(comparer.judge(&mut runs).await?);
        (ran, spent) = (ran + batch.len(), spent + runs.head.took);
    }
    let of_all = count(files.len(), "test file");
    all.tested.notes.push(format!("{ran} of {of_all} ran, the nearest first"));
    Ok((ran > 0).then_some(all))
}

/// The test files of either side that the suite's runner can be given.
fn by_distance<'a>(comparer: &Comparer<'a>, pair: &SuitePair) -> Result<Vec<(Distance, &'a str)>> {
    let (snapshot, change) = (comparer.sides.snapshot, comparer.sides.change);
    let changed: BTreeSet<_> = change.files.iter().map(|file| file.path.clone()).collect();
    let code = changed.iter().filter(|path| paths::is_source(path) && !ecosystem::is_test(path));
    let stems = code.map(|path| stem(path)).filter(|it| !it.is_empty()).collect_vec();
    let names = names_for(snapshot, &changed).into_values().flatten().collect_vec();
    let names = names.iter().map(String::as_str).collect_vec();
    let users: BTreeSet<_> = snapshot.files_with_words(Side::Head, &names)?.into_iter().collect();

    let distance = |path: &str| {
        let words = path.replace(['_', '-'], " ");
        if changed.contains(path) {
            Distance::Changed
        } else if stems.iter().any(|stem| has_word(&words, stem)) {
            Distance::NamedAfterAChangedFile
        } else if users.contains(path) {
            Distance::MentionsAChangedFile
        } else {
            Distance::Far
        }
    };
    let files = [Side::Base, Side::Head].into_iter().flat_map(|side| snapshot.paths(side));
    let tests = files.filter(|path| ecosystem::is_test(path) && paths::is_source(path)).unique();
    let tests = tests.filter(|&path| pair.shown().narrowed_to_files([path]).is_some());
    Ok(tests.map(|path| (distance(path), path)).sorted().collect())
}

fn stem(path: &str) -> String {
    let stem = paths::file_name(path).split('.').next().unwrap_or_default();
    stem.replace(['_', '-'], " ").trim().to_owned()
}
