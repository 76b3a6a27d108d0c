//! Runs a suspect again on both sides, so that chance never blocks a change.

use std::time::Duration;

use super::classify::Suspect;
use super::{FirstRun, FirstRuns};
use crate::domain::suite::{Demand, FailureCause, TestId};
use crate::ecosystem::Suite;
use crate::engine::{Flow, both};
use crate::evidence::{Outcome, Run, Sides, SuiteOnSide};

/// With the first run of each side, a test that fails half the time gets through once in 16,000.
const ROUNDS: u32 = 6;
/// A slow suite gets fewer rounds, unless some test of it has been seen to vary.
const FEWEST_ROUNDS: u32 = 2;
const TIME_FOR_ROUNDS: Duration = Duration::from_secs(90);
/// More suspects than this share the runs of the whole suite, if that is quick.
const FEW_SUSPECTS: usize = 4;
const QUICK: Duration = Duration::from_secs(5);
/// A run hangs if it takes this many times as long as the base did.
const HANG_FACTOR: u32 = 5;

/// What further runs of a suspect show.
pub enum Confirmation {
    Repeats(Box<Repeated>),
    Varies,
    FailsOnBase,
    NoAnswer(String),
}

/// The last runs of a command that passed on the base each time, and never did on the head.
pub struct Repeated {
    pub suite: Suite,
    pub demand: Option<Demand>,
    pub base: Run,
    pub head: Run,
    /// How often it ran on the head.
    pub runs: u32,
}

pub struct Confirmer<'a> {
    sides: &'a Sides<'a>,
    runs: &'a FirstRuns,
    narrows: bool,
    has_seen_variation: bool,
}

impl<'a> Confirmer<'a> {
    pub fn new(sides: &'a Sides<'a>, runs: &'a FirstRuns, suspects: usize) -> Self {
        let (base, head) = (&runs.base.run, &runs.head.run);
        let is_mended = |test| head.outcome(test) == Outcome::Passed;
        Self {
            sides,
            runs,
            narrows: suspects <= FEW_SUSPECTS || runs.base.took > QUICK,
            has_seen_variation: base.results.failures().any(|(test, _)| is_mended(test)),
        }
    }

    /// Tries the test alone, which is quick. If it acts otherwise there, the whole suite decides.
    pub async fn confirm(&mut self, suspect: &Suspect) -> Flow<Confirmation> {
        let (base, head) = (&self.runs.base, self.head_of(suspect));
        let confirmation = match self.alone(suspect, base, head).await? {
            Some(confirmation) => confirmation,
            None if head.run.hit_a_limit() && suspect.seen_failing == TestId::COMMAND => {
                self.hang(suspect, base, head).await?
            }
            None => {
                self.repeat(suspect, &base.on_side, &head.on_side, self.rounds(base.took)).await?
            }
        };
        self.has_seen_variation |= matches!(confirmation, Confirmation::Varies);
        Ok(confirmation)
    }

    fn head_of(&self, suspect: &Suspect) -> &'a FirstRun {
        match suspect.cause {
            FailureCause::Broken | FailureCause::New => &self.runs.head,
            FailureCause::Silenced | FailureCause::Rewritten => self.runs.old(),
        }
    }

    fn rounds(&self, took: Duration) -> u32 {
        let affordable = TIME_FOR_ROUNDS.div_duration_f32(2 * took) as u32;
        if self.has_seen_variation { ROUNDS } else { affordable.clamp(FEWEST_ROUNDS, ROUNDS) }
    }

    async fn alone(
        &self,
        suspect: &Suspect,
        base: &FirstRun,
        head: &FirstRun,
    ) -> Flow<Option<Confirmation>> {
        let is_ambiguous =
            [base, head].iter().any(|first| first.run.results.has_namesake(&suspect.seen_failing));
        let is_unreached = base.run.outcome(&suspect.on_base) == Outcome::Unreached;
        let narrow = head.on_side.suite.narrowed_to(&suspect.seen_failing, &suspect.failure);
        let Some(suite) = narrow.filter(|_| (self.narrows || is_unreached) && !is_ambiguous) else {
            return Ok(None);
        };
        let [base, head] = [base, head].map(|first| SuiteOnSide {
            suite: suite.clone(),
            demand: None,
            ..first.on_side.clone()
        });
        let (Ok((on_base, _)), Ok((on_head, took))) =
            self.pair(self.sides.timed(&base), self.sides.timed(&head)).await?
        else {
            return Ok(None);
        };
        Ok(match (on_base.outcome(&suspect.on_base), on_head.outcome(&suspect.seen_failing)) {
            (Outcome::Failed, _) if is_unreached => Some(Confirmation::FailsOnBase),
            (before, Outcome::Failed)
                if before == Outcome::Passed || suspect.cause == FailureCause::New =>
            {
                Some(self.repeat(suspect, &base, &head, self.rounds(took)).await?)
            }
            _ => None,
        })
    }

    /// One more run of each side, with a limit that the base meets with ease.
    async fn hang(
        &self,
        suspect: &Suspect,
        base: &FirstRun,
        head: &FirstRun,
    ) -> Flow<Confirmation> {
        let time = self.sides.time.min(HANG_FACTOR * base.took.max(QUICK));
        let base = SuiteOnSide { time: time.mul_f32(0.8), ..base.on_side.clone() };
        self.repeat(suspect, &base, &SuiteOnSide { time, ..head.on_side.clone() }, 1).await
    }

    async fn repeat(
        &self,
        suspect: &Suspect,
        base: &SuiteOnSide,
        head: &SuiteOnSide,
        rounds: u32,
    ) -> Flow<Confirmation> {
        let is_new = suspect.cause == FailureCause::New;
        // The base has nothing more to say of a new test, so the head gets its share of the runs.
        let rounds = if is_new && rounds > 1 { 2 * rounds } else { rounds };
        let is_unreached = self.runs.base.run.outcome(&suspect.on_base) == Outcome::Unreached;
        let mut last = None;
        for round in 1..=rounds {
            let on_base = self.sides.run(base, if is_new { 0 } else { round });
            let (on_base, on_head) = match self.pair(on_base, self.sides.run(head, round)).await? {
                (Ok(on_base), Ok(on_head)) => (on_base, on_head),
                (Err(why), _) | (_, Err(why)) => {
                    return Ok(Confirmation::NoAnswer(why.to_string()));
                }
            };
            match (on_base.outcome(&suspect.on_base), on_head.outcome(&suspect.seen_failing)) {
                (_, Outcome::Passed) => return Ok(Confirmation::Varies),
                (Outcome::Passed, _) => {}
                _ if is_new => {}
                _ if on_base.hit_a_limit() => {
                    let why =
                        "the base does not end in time either; `--test-timeout` gives it longer";
                    return Ok(Confirmation::NoAnswer(why.to_owned()));
                }
                _ if is_unreached => {
                    return Ok(Confirmation::NoAnswer(
                        "the base does not get as far as that".to_owned(),
                    ));
                }
                _ => return Ok(Confirmation::Varies),
            }
            last = Some((on_base, on_head));
        }
        let (base, run) = last.expect("there is at least one round");
        Ok(Confirmation::Repeats(Box::new(Repeated {
            suite: head.suite.clone(),
            demand: head.demand.clone(),
            base,
            head: run,
            runs: rounds + 1,
        })))
    }

    /// Runs the two at once, unless they could meet in one database.
    async fn pair<T>(
        &self,
        base: impl Future<Output = Flow<T>>,
        head: impl Future<Output = Flow<T>>,
    ) -> Flow<(T, T)> {
        if self.sides.engine.runs_share_a_network() {
            return Ok((base.await?, head.await?));
        }
        both(base, head).await
    }
}
