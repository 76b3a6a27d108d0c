//! One review of one case, and then the matching of its findings.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use serde_json::json;

use super::case::Case;
use super::clones;
use super::evaluator::SharedSetup;
use super::ledger::{Ledger, LedgerEntry};
use super::matching;
use super::matching::MatchAnswer;
use super::results::{CaseReview, DefectResult};
use crate::base::digest;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::count;
use crate::commands::review::start::{self as review, FullReview};
use crate::commands::stored_report::stored_report;
use crate::domain::report::{Report, VoiceStatus};
use crate::engine::plan::Plan;
use crate::engine::planned_run::{PlannedRun, RunResult, Waiting};
use crate::engine::project::Project;
use crate::engine::stored_runs::{self, from_stored};
use crate::engine::{Engine, Event, Observer, Question};
use crate::git::Target;
use crate::settings::Settings;

/// Takes one repetition of one case as far as it goes.
pub(super) struct CaseRunner<'a> {
    pub home: &'a Project,
    /// The same project, with the work folder that reviewers are shown.
    pub reviewers: &'a Project,
    pub common: &'a SharedSetup,
    pub case: &'a Case,
    pub repeat: u32,
    pub observer: &'a Observer,
}

/// Why a case has no result yet.
pub(super) enum NoResult {
    Waiting(Waiting),
    Failed(Error),
}

impl From<Error> for NoResult {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl CaseRunner<'_> {
    pub async fn advance(self) -> Result<CaseReview, NoResult> {
        let report = self.review().await?;
        let defects = self.case.shifted_defects();
        let pairs = matching::pairs(&defects, &report.findings);
        let matches = if pairs.is_empty() {
            MatchAnswer::default()
        } else {
            self.ask_matcher(&report.run, matching::question(&defects, &pairs)).await?
        };
        let sought = DefectResult::all(&defects, &pairs, &matches, report.gate);
        let ledger = Ledger::open(&self.home.journal, &report.run)?;
        let mut trial =
            CaseReview::new(self.case, self.repeat, &report, sought, ledger.cost(report.usage));
        let absent = ledger.last().into_iter().flat_map(|entry| &entry.absent);
        trial.limitations.extend(absent.map(|path| format!("the clone lacks `{path}`")));
        Ok(trial)
    }

    /// The labels are no part of a review's identity, so mending one costs only a new matching.
    async fn review(&self) -> Result<Report, NoResult> {
        let Case { id, base, head, description, insertions, test_command, .. } = self.case;
        let change = json!([id, base, head, description, insertions, test_command, self.repeat]);
        let identity = digest([&self.common.review_identity, &change.to_string()]);
        let run = match self.home.journal.run_with(&identity)? {
            Some(run) if self.is_up_to_date(&run)? => run,
            _ => self.conduct(&identity).await?,
        };
        if let Some(waiting) = stored_runs::waiting(self.home, &run)? {
            return Err(NoResult::Waiting(waiting));
        }
        let mut report: Report = stored_runs::result(self.home, &run)?;
        if report.gate != self.common.gate {
            report.gate = self.common.gate;
            self.home.journal.store_report(&run, &report)?;
        }
        Ok(stored_report(self.home, Some(&run))?)
    }

    /// Whether carrying the run out again would only bring it to where it is.
    fn is_up_to_date(&self, run: &str) -> Result<bool> {
        let ledger = Ledger::open(&self.home.journal, run)?;
        let Some(last) = ledger.last() else { return Ok(false) };
        if let Some(Waiting { requests, .. }) = stored_runs::waiting(self.home, run)? {
            return Ok(requests.len() == last.pending
                && !requests.is_empty()
                && requests.iter().all(|request| request.path.exists()));
        }
        let Ok(report) = stored_report(self.home, Some(run)) else { return Ok(false) };
        let has_failed_role = report.voices.iter().any(|voice| voice.status == VoiceStatus::Failed);
        Ok(last.pending == 0 && report.gaps.is_empty() && !has_failed_role)
    }

    async fn conduct(&self, identity: &str) -> Result<String> {
        let (experiment, began) = (&self.common.experiment, Instant::now());
        let project = clones::for_case(self.reviewers, self.case, &experiment.clones)?;
        let (pinned, absent) = clones::pin_case(&project, self.case)?;
        let own = Settings { test_command: self.case.test_command.clone(), ..Settings::default() };
        let (chosen, defaults) = (own.over(experiment.chosen.clone()), experiment.defaults.clone());
        let (mut plan, snapshot) = Plan::of_pinned(&project, pinned, chosen, defaults)?;
        plan.set_input(&FullReview)?;
        let run = PlannedRun::new(&project, plan, snapshot)?;
        let id = project.journal.enter("review", identity, &run.plan, false)?;

        let prompt_bytes = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&prompt_bytes);
        let observer = Arc::new(move |event| {
            if let Event::Answered(transcript) = event {
                counter.fetch_add(transcript.prompt.len() as u64, Relaxed);
            }
        });
        let state = review::conduct(review::open(run)?, id.clone(), observer).await?;
        let (seconds, prompt_bytes) = (began.elapsed().as_secs_f64(), prompt_bytes.load(Relaxed));
        let mut entry = LedgerEntry { seconds, prompt_bytes, absent, ..LedgerEntry::default() };
        let news = match state {
            RunResult::Finished(report) => {
                entry.usage = report.usage;
                report.outcome.to_string()
            }
            RunResult::Waiting(waiting) => {
                entry.pending = waiting.requests.len();
                format!("waits for {}", count(entry.pending, "answer"))
            }
        };
        Ledger::open(&project.journal, &id)?.add(&entry)?;
        let repeat = if self.repeat > 1 { format!(" #{}", self.repeat) } else { String::new() };
        (self.observer)(Event::Notice(format!(
            "{}{repeat}: {news} ({seconds:.0} s)",
            self.case.id
        )));
        Ok(id)
    }

    /// The matcher has a run of its own, so its model and its call are no part of the review.
    async fn ask_matcher(&self, review: &str, question: Question) -> Result<MatchAnswer, NoResult> {
        let Self { home, common, .. } = self;
        let identity = digest([review, &common.match_identity, &question.shared, &question.task]);
        if let Some(run) = home.journal.run_with(&identity)?
            && let Some(matches) = home.journal.runs(&run, 1)?.pop().and_then(|run| run.report)
        {
            return Ok(from_stored(matches)?);
        }
        let (chosen, defaults) = (common.experiment.matcher.clone(), Settings::default());
        let (mut plan, snapshot) = Plan::new(home, &Target::Nothing, None, chosen, defaults)?;
        plan.set_input(&FullReview)?;
        let run = PlannedRun::new(home, plan, snapshot)?;
        let id = home.journal.enter("match", &identity, &run.plan, false)?;
        let unanswered = |why| {
            Error::new(ErrorKind::Incomplete, format!("the matcher gave no answer: {why}"))
                .with_hint("run the evaluation again, or name another with --judge-model")
        };
        let ask = async |engine: &Engine| Ok(engine.ask(question).await?.map_err(unanswered)?);
        match run.conduct(id, Arc::new(drop), ask).await? {
            RunResult::Finished(matches) => Ok(matches),
            RunResult::Waiting(waiting) => Err(NoResult::Waiting(waiting)),
        }
    }
}
