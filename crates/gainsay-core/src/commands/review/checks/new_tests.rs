//! A bug fix's new tests, on the code of the base. If they pass there, they prove nothing.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Checked, finding, listing};
use crate::base::paths;
use crate::domain::change::Side;
use crate::domain::finding::{Kind, Severity, Standing};
use crate::domain::report::CheckStatus::{self, Failed, Passed, Skipped};
use crate::domain::suite::TestId;
use crate::ecosystem::{self, Suite};
use crate::engine::Flow;
use crate::evidence::suite::Comparer;
use crate::evidence::{Run, Sides, test_code};

/// `head` is the suite's run on the head.
pub async fn check(comparer: &Comparer<'_>, suite: &Suite, head: &Run) -> Flow<Checked> {
    let Comparer { sides, edits, .. } = comparer;
    let (snapshot, change) = (sides.snapshot, sides.change);
    let added = edits.added().filter(|test| test.path.starts_with(&suite.folder)).collect_vec();
    let is_code = |path: &str| !ecosystem::is_test(path) && !paths::is_inert(path);
    let has_fix = snapshot.paths(Side::Base).next().is_some()
        && change.files.iter().any(|file| is_code(&file.path));
    if added.is_empty() || !has_fix || !head.passes() && head.passed() == 0 {
        return Ok(Checked::default());
    }
    let tests = test_code::tests_of(snapshot, change, Side::Head)?;
    let suite =
        suite.narrowed_to_files(tests.files.keys().map(String::as_str)).unwrap_or(suite.clone());
    let result = |status: CheckStatus, output| {
        Checked::of("new-tests", status, Some(&suite.command), output)
    };
    let base = match sides.run(&sides.suite_on(Side::Base, &suite).with(tests), 0).await? {
        Ok(base) => base,
        Err(why) => return Ok(result(Skipped, format!("they could not run on the base: {why}"))),
    };

    let passing: HashSet<_> = base.results.passes().flat_map(TestId::declared_names).collect();
    let idle = added.iter().filter(|test| passing.contains(&*test.name)).collect_vec();
    let idle_names = listing(idle.iter().map(|test| &test.name));
    let failures = base.results.failures().map(|(test, _)| test);
    let (unloaded, red): (Vec<_>, Vec<_>) = failures
        .filter(|test| head.results.failure(test).is_none())
        .partition(|test| test.is_whole_group() && **test != TestId::COMMAND);

    if !red.is_empty() {
        let idle = if idle.is_empty() {
            String::new()
        } else {
            format!("\nThese pass there too:{idle_names}")
        };
        return Ok(result(
            Passed,
            format!("the tests fail on the base, as they should{}{idle}", listing(red)),
        ));
    }
    if !unloaded.is_empty() {
        let why = "the tests do not load on the base, which shows nothing about the bug";
        return Ok(result(Skipped, format!("{why}{}", listing(unloaded))));
    }
    // A runner that names no passing test may not have run the new ones at all.
    let is_seen = !idle.is_empty();
    if !is_seen
        && (!passing.is_empty() || !base.passes() || ran_no_more(sides, &suite, &base).await?)
    {
        return Ok(result(
            Skipped,
            "the new tests were not seen to pass or fail on the base".into(),
        ));
    }

    let test = idle.first().map_or(added[0], |test| **test);
    let detail = format!(
        "With the change's tests laid over the base's code, `{}` has no new failure. \
         So no test would notice if the bug came back.{idle_names}",
        suite.command
    );
    let place = snapshot.place(Side::Head, &test.path, test.line)?;
    let title = format!("The new test `{}` passes without the fix", test.name);
    let mut finding = finding(&title, detail, Severity::P2, Kind::Tests, place);
    finding.fix = Some("Test the input that showed the bug.".to_owned());
    if is_seen {
        finding.rule(Standing::Upheld, "it was run on the base, and passed");
    }
    let output = format!("the new tests pass on the base too, so they prove nothing{idle_names}");
    Ok(Checked { findings: vec![finding], ..result(Failed, output) })
}

/// Whether the runner counts as many tests with the new ones as without, so that it left them out.
async fn ran_no_more(sides: &Sides<'_>, suite: &Suite, with_new_tests: &Run) -> Flow<bool> {
    let Some(ran) = with_new_tests.results.ran else { return Ok(false) };
    let without = sides.run(&sides.suite_on(Side::Base, suite), 0).await?;
    Ok(without.is_ok_and(|run| run.results.ran == Some(ran)))
}
