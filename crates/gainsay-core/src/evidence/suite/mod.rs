//! Compares a suite on the base and on the head, test by test where its runner allows.
//!
//! Three runs give the facts: the base, the head, and the head's code with the base's tests.
//! `rules` assesses each test, and whatever would count against the change is run again.

mod answer;
mod choose;
mod classify;
mod confirm;
mod controls;
mod differences;
mod installed;
mod nearest;
mod rules;

use std::time::Duration;

use itertools::Itertools;

pub use self::choose::{SuitePair, choose, has_test_files};
pub use self::confirm::Repeated;
pub use self::differences::SandboxDifferences;

use self::classify::{Classified, Suspect};
use self::confirm::{Confirmation, Confirmer};
use super::test_code::{self, TestEdits};
use super::{Run, Sides, SuiteOnSide};
use crate::base::process::Ending;
use crate::domain::change::Side;
use crate::domain::suite::{Demand, FailureCause, TestId, Tested};
use crate::ecosystem::{Failure, Suite};
use crate::engine::{Flow, NotRun, both};

/// One cause can fail any number of tests. Past this many of a kind, the rest join the last.
const MAX_CONFIRMED: usize = 5;

/// What a suite says of a change.
#[derive(Default)]
pub struct Comparison {
    pub tested: Tested,
    pub confirmed: Vec<ConfirmedFailure>,
    /// Tests that no longer run, though they would pass.
    pub dropped: Vec<TestId>,
    pub pre_existing: Vec<(TestId, Failure)>,
    pub flaky: Vec<TestId>,
    /// Whether the change makes the command succeed whatever its tests do.
    pub cannot_fail: bool,
    /// Each way in which the suite gave no answer, with what to do about it.
    pub gaps: Vec<String>,
    pub limitations: Vec<String>,
    pub head: Option<Run>,
}

/// Tests that count against the change, for one reason.
pub struct ConfirmedFailure {
    pub cause: FailureCause,
    pub test: TestId,
    pub others: Vec<TestId>,
    /// What was seen to fail: the test, or the group that it is in.
    pub seen_failing: TestId,
    /// It is empty if the test does not run at all.
    pub failure: Failure,
    pub repeated: Repeated,
}

/// A suite on one side, with its first run and how long that took.
struct FirstRun {
    on_side: SuiteOnSide,
    run: Run,
    took: Duration,
}

/// The first run of each kind.
struct FirstRuns {
    base: FirstRun,
    head: FirstRun,
    /// The head's code with the base's tests. There is no such run if the change leaves the tests
    /// alone, or touches nothing else.
    as_it_was: Option<FirstRun>,
    /// Whether the change touches nothing but the tests and their settings.
    has_same_code: bool,
    /// The files whose part in running the tests has changed.
    harness: Vec<String>,
}

/// What all the suites of one change share.
pub struct Comparer<'a> {
    pub sides: &'a Sides<'a>,
    pub edits: TestEdits,
    pub differences: SandboxDifferences,
}

impl Comparer<'_> {
    pub async fn compare(&self, pair: &SuitePair) -> Flow<Comparison> {
        let mut runs = match self.first_runs(pair).await? {
            Ok(runs) => runs,
            Err(why) => {
                let gaps = vec![format!("`{}` could not be run: {why}", pair.shown().command)];
                return Ok(Comparison { gaps, ..Comparison::default() });
            }
        };
        let mut comparison = self.judge(&mut runs).await?;
        controls::name_unbuilt_sources(self.sides, &runs, &mut comparison).await?;
        if runs.is_too_long()
            && comparison.confirmed.is_empty()
            && let Some(part) = Box::pin(nearest::compare(self, pair)).await?
        {
            // A part can block the change, but it cannot pass it.
            let gaps = if part.confirmed.is_empty() { comparison.gaps } else { Vec::new() };
            comparison = Comparison { gaps, ..part };
        }
        Ok(Comparison { head: Some(runs.head.run), ..comparison })
    }

    async fn judge(&self, runs: &mut FirstRuns) -> Flow<Comparison> {
        let mut comparison = Comparison::default();
        comparison.gaps.extend(controls::look_behind_exit_code(self.sides, runs).await?);
        comparison.cannot_fail = controls::can_no_longer_fail(self.sides, runs).await?;

        let classified = Classified::of(self, runs, comparison.cannot_fail)?;
        let Classified { suspects, dropped, pre_existing, unreached } = classified;
        (comparison.dropped, comparison.pre_existing) = (dropped, pre_existing);
        self.confirm_suspects(runs, suspects, &mut comparison).await?;
        comparison.gaps.extend(self.differences.doubt_about_head());
        answer::sum_up(self, runs, &unreached, &mut comparison);
        Ok(comparison)
    }

    async fn first_runs(&self, pair: &SuitePair) -> Flow<Result<FirstRuns, NotRun>> {
        let sides = self.sides;
        let (base, head) =
            (sides.suite_on(Side::Base, &pair.base), sides.suite_on(Side::Head, &pair.head));
        let (head, base) = if sides.engine.runs_share_a_network() {
            (self.first(head).await?, self.first(base).await?)
        } else {
            both(self.first(head), self.first(base)).await?
        };
        let (mut head, base) = match (head, base) {
            (Ok(head), Ok(base)) => (head, base),
            (Err(why), _) => return Ok(Err(why)),
            (_, Err(why)) => return Ok(Err(NotRun::because(format!("on the base, {why}")))),
        };

        let mut overlay = test_code::tests_of(sides.snapshot, sides.change, Side::Base)?;
        let harness = test_code::harness_of_base(sides.snapshot, sides.change, &pair.base)?;
        let harness_files = harness.files.keys().chain(&harness.removed).cloned().collect();
        overlay.extend(harness);
        let has_same_code =
            sides.change.files.iter().all(|file| overlay.undoes(sides.snapshot, file));
        // Where a runner only counts its passes, a test that stops running shows in the count alone.
        let demand =
            base.run.hides_its_passes().then(|| Demand::Tests(base.run.results.ran.unwrap_or(0)));

        let has_answered = base.run.passes() || base.run.passed() > 0;
        let as_it_was = if overlay.is_empty() && pair.base == pair.head {
            head.demand(demand);
            None
        } else if has_same_code || !has_answered {
            None
        } else {
            match self
                .first(SuiteOnSide { overlay, demand, ..sides.suite_on(Side::Head, &pair.base) })
                .await?
            {
                Ok(first) => Some(first),
                Err(why) => {
                    return Ok(Err(NotRun::because(format!("with the base's tests, {why}"))));
                }
            }
        };
        Ok(Ok(FirstRuns { base, head, as_it_was, has_same_code, harness: harness_files }))
    }

    async fn first(&self, on_side: SuiteOnSide) -> Flow<Result<FirstRun, NotRun>> {
        let timed = self.sides.timed(&on_side).await?;
        Ok(timed.map(|(run, took)| FirstRun { on_side, run, took }))
    }

    /// Confirms each suspect, unless the sandbox, chance or the base explains its failure.
    async fn confirm_suspects(
        &self,
        runs: &FirstRuns,
        suspects: Vec<Suspect>,
        found: &mut Comparison,
    ) -> Flow<()> {
        let mut confirmer = Confirmer::new(self.sides, runs, suspects.len());
        let mut unanswered = Vec::new();
        for suspect in suspects.into_iter().sorted_by_key(|it| it.test == TestId::COMMAND) {
            let is_broken = |it: &ConfirmedFailure| it.cause == FailureCause::Broken;
            if suspect.test == TestId::COMMAND
                && runs.head_reaches_every_test()
                && found.confirmed.iter().any(is_broken)
            {
                // A broken test is reason enough for the exit code.
                continue;
            }
            if let Some(lack) = self.differences.lack_behind(&suspect, &runs.base.run) {
                unanswered.push((lack, suspect.test));
                continue;
            }
            let mut of_its_kind = found
                .confirmed
                .iter_mut()
                .filter(|confirmed| confirmed.cause == suspect.cause)
                .collect_vec();
            let alike = of_its_kind.iter().position(|confirmed| suspect.is_like(confirmed));
            if let Some(at) =
                alike.or((of_its_kind.len() == MAX_CONFIRMED).then_some(MAX_CONFIRMED - 1))
            {
                of_its_kind[at].others.push(suspect.test);
                continue;
            }
            let confirmation = confirmer.confirm(&suspect).await?;
            let Suspect { cause, test, seen_failing, failure, .. } = suspect;
            match confirmation {
                Confirmation::Repeats(repeated) => {
                    let (others, repeated) = (Vec::new(), *repeated);
                    found.confirmed.push(ConfirmedFailure {
                        cause,
                        test,
                        others,
                        seen_failing,
                        failure,
                        repeated,
                    });
                }
                Confirmation::Varies => found.flaky.push(test),
                Confirmation::FailsOnBase => found.pre_existing.push((test, failure)),
                Confirmation::NoAnswer(why) => unanswered.push((why, test)),
            }
        }
        let by_reason = unanswered.into_iter().into_group_map().into_iter().sorted();
        let gaps = by_reason.map(|(why, tests)| {
            format!("{} gave no answer: {why}", answer::first_and_count(&tests))
        });
        found.gaps.extend(gaps.take(MAX_CONFIRMED));
        Ok(())
    }
}

impl Comparison {
    /// Adds what some more tests of the same suite have shown.
    fn absorb(&mut self, other: Self) {
        self.tested.add(other.tested);
        self.confirmed.extend(other.confirmed);
        self.dropped.extend(other.dropped);
        self.pre_existing.extend(other.pre_existing);
        self.flaky.extend(other.flaky);
    }
}

impl FirstRuns {
    /// Whether the suite runs out of time with the change and without it.
    fn is_too_long(&self) -> bool {
        [&self.base, &self.head].iter().all(|first| first.run.execution.ending == Ending::TimedOut)
    }

    fn head_reaches_every_test(&self) -> bool {
        let (base, head) = (&self.base.run, &self.head.run);
        !head.hit_a_limit() && base.results.tests().all(|test| head.results.status(test).is_some())
    }

    /// The head's code under the base's tests.
    fn old(&self) -> &FirstRun {
        match &self.as_it_was {
            Some(first) => first,
            None if self.has_same_code => &self.base,
            None => &self.head,
        }
    }

    fn suite(&self) -> &Suite {
        &self.head.on_side.suite
    }
}

impl FirstRun {
    /// Holds its first run, and all later ones, to a demand.
    fn demand(&mut self, demand: Option<Demand>) {
        self.run.hold_to(demand.as_ref());
        self.on_side.demand = demand;
    }
}
