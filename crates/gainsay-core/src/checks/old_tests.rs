//! The base's versions of edited and deleted tests, on the head: the behaviour that was given up.

use itertools::Itertools;

use super::suite::{Run, Runs};
use super::{Checked, finding, listing, test_code};
use crate::domain::change::Side;
use crate::domain::finding::{Kind, Severity, Standing};
use crate::domain::report::CheckStatus::{self, Passed, Skipped};
use crate::domain::text::count;
use crate::engine::Flow;
use crate::runner::{Suite, TestId};

/// `head` is the suite's run on the head.
pub async fn check(runs: &Runs<'_>, suite: &Suite, head: &Run) -> Flow<Checked> {
    let mut files = test_code::overlay(runs.snapshot, runs.change, Side::Base)?;
    files.retain(|path, _| path.starts_with(&suite.folder));
    if files.is_empty() {
        return Ok(Checked::default());
    }
    let suite = suite.narrowed_to_files(files.keys().map(String::as_str));
    let result = |status: CheckStatus, output| {
        Checked::of("old-tests", status, Some(&suite.command), output)
    };
    let old = match runs
        .with_files(Side::Head, &suite, files, "running the old tests on the head")
        .await?
    {
        Ok(old) => old,
        Err(why) => return Ok(result(Skipped, format!("they could not run on the head: {why}"))),
    };

    let broken = old.results.failures().filter(|(test, _)| head.results.failure(test).is_none());
    let mut broken = broken.filter(|(_, failure)| runs.obstacle(failure).is_none()).collect_vec();
    if !broken.is_empty() {
        match runs.run(Side::Base, &suite, 0).await? {
            Ok(base) => broken.retain(|(test, _)| base.results.failure(test).is_none()),
            Err(why) => {
                return Ok(result(Skipped, format!("they could not run on the base: {why}")));
            }
        }
    }
    let Some(&(test, failure)) = broken.iter().min_by_key(|(test, _)| test.is_whole_group()) else {
        return Ok(result(Passed, "the edited and deleted tests would have no new failure".into()));
    };

    let list =
        listing(broken.iter().map(|(test, failure)| format!("{test}: {}", failure.summary())));
    let name = if *test == TestId::COMMAND { &suite.command } else { test.short_name() };
    let title = format!("`{name}` fails unless the tests are changed too");
    let detail = format!("As they are on the base, these pass there and fail on the head:{list}");
    let place = runs.place_of(Side::Base, &suite, test, failure)?;
    let mut finding = finding(&title, detail, Severity::P3, Kind::Regression, place);
    finding.rule(Standing::Intended, "the change edits or deletes the tests that forbade it");
    let output =
        format!("{} of the base would fail on the head{list}", count(broken.len(), "test"));
    Ok(Checked { findings: vec![finding], ..result(Passed, output) })
}
