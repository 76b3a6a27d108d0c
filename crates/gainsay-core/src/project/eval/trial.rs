//! One review of one case, and then the matching of its findings.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use serde_json::json;

use super::Terms;
use super::ledger::{Entry, Ledger};
use crate::domain::digest;
use crate::domain::report::{Report, VoiceStatus};
use crate::domain::text::count;
use crate::engine::{Engine, Event, Observer, Question};
use crate::error::{Error, ErrorKind, Result};
use crate::eval::case::Case;
use crate::eval::matching::{self, Rulings};
use crate::eval::results::{Sought, Trial};
use crate::project::history::stored_json;
use crate::project::plan::Job;
use crate::project::run::Run;
use crate::project::{Project, Review, RunState, Waiting};
use crate::repo::Target;
use crate::settings::Settings;

/// One invocation's work on a trial.
pub(super) struct Sitting<'a> {
    pub home: &'a Project,
    /// The same, with the folder that reviewers are shown.
    pub reviewers: &'a Project,
    pub terms: &'a Terms,
    pub case: &'a Case,
    pub repeat: u32,
    pub observer: &'a Observer,
}

/// Why a trial has no result yet.
pub(super) enum Stop {
    Waiting(Waiting),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Sitting<'_> {
    pub async fn advance(self) -> Result<Trial, Stop> {
        let report = self.review().await?;
        let defects = self.case.shifted_defects();
        let pairs = matching::pairs(&defects, &report.findings);
        let rulings = match pairs.is_empty() {
            true => Rulings::default(),
            false => self.rulings(&report.run, matching::question(&defects, &pairs)).await?,
        };
        let sought = Sought::all(&defects, &pairs, &rulings, report.gate);
        let ledger = Ledger::open(&self.home.journal, &report.run)?;
        let mut trial =
            Trial::new(self.case, self.repeat, &report, sought, ledger.cost(report.usage));
        let absent = ledger.last().into_iter().flat_map(|entry| &entry.absent);
        trial.limitations.extend(absent.map(|path| format!("the clone lacks `{path}`")));
        Ok(trial)
    }

    /// The labels are no part of a review's identity, so mending one costs only a new matching.
    async fn review(&self) -> Result<Report, Stop> {
        let Case { id, base, head, description, insertions, test_command, .. } = self.case;
        let change = json!([id, base, head, description, insertions, test_command, self.repeat]);
        let identity = digest([&self.terms.of_reviews, &change.to_string()]);
        let run = match self.home.journal.run_with(&identity)? {
            Some(run) if self.is_at_rest(&run)? => run,
            _ => self.conduct(&identity).await?,
        };
        if let RunState::Waiting(waiting) = self.home.state(Some(&run))? {
            return Err(Stop::Waiting(waiting));
        }
        let mut report = self.home.unjudged(&run)?;
        if report.gate != self.terms.gate {
            report.gate = self.terms.gate;
            self.home.journal.store_report(&run, &report)?;
        }
        Ok(self.home.report(Some(&run))?)
    }

    /// Whether carrying the run out again would only bring it to where it is.
    fn is_at_rest(&self, run: &str) -> Result<bool> {
        let ledger = Ledger::open(&self.home.journal, run)?;
        Ok(match (self.home.state(Some(run)), ledger.last()) {
            (Ok(RunState::Finished(report)), Some(last)) => {
                let lost_a_voice = report.voices.iter().any(|it| it.status == VoiceStatus::Failed);
                last.pending == 0 && report.gaps.is_empty() && !lost_a_voice
            }
            (Ok(RunState::Waiting(Waiting { requests, .. })), Some(last)) => {
                requests.len() == last.pending
                    && !requests.is_empty()
                    && requests.iter().all(|request| request.path.exists())
            }
            _ => false,
        })
    }

    async fn conduct(&self, identity: &str) -> Result<String> {
        let (experiment, began) = (&self.terms.experiment, Instant::now());
        let project = self.reviewers.for_case(self.case, &experiment.clones)?;
        let (pinned, absent) = project.pin_case(self.case)?;
        let own = Settings { test_command: self.case.test_command.clone(), ..Settings::default() };
        let (chosen, defaults) = (own.over(experiment.chosen.clone()), experiment.defaults.clone());
        let (plan, snapshot) = project.plan_pinned(Job::Review, pinned, chosen, defaults)?;
        let run = Run::new(&project, plan, snapshot)?;
        let id = project.journal.enter("review", identity, &run.plan, false)?;

        let prompt_bytes = Arc::new(AtomicU64::new(0));
        let counter = Arc::clone(&prompt_bytes);
        let observer = Arc::new(move |event| {
            if let Event::Answered(transcript) = event {
                counter.fetch_add(transcript.prompt.len() as u64, Relaxed);
            }
        });
        let state = Review::new(run)?.conduct(id.clone(), observer).await?;
        let (seconds, prompt_bytes) = (began.elapsed().as_secs_f64(), prompt_bytes.load(Relaxed));
        let mut entry = Entry { seconds, prompt_bytes, absent, ..Entry::default() };
        let news = match state {
            RunState::Finished(report) => {
                entry.usage = report.usage;
                report.outcome.to_string()
            }
            RunState::Waiting(waiting) => {
                entry.pending = waiting.requests.len();
                format!("waits for {}", count(entry.pending, "answer"))
            }
            _ => unreachable!("a review ends in a report"),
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
    async fn rulings(&self, review: &str, question: Question) -> Result<Rulings, Stop> {
        let Self { home, terms, .. } = self;
        let identity = digest([review, &terms.of_matches, &question.shared, &question.task]);
        if let Some(run) = home.journal.run_with(&identity)?
            && let Some(rulings) = home.journal.runs(&run, 1)?.pop().and_then(|run| run.report)
        {
            return Ok(stored_json(rulings)?);
        }
        let (chosen, defaults) = (terms.experiment.matcher.clone(), Settings::default());
        let (plan, snapshot) = home.plan(Job::Review, &Target::Nothing, None, chosen, defaults)?;
        let run = Run::new(home, plan, snapshot)?;
        let id = home.journal.enter("match", &identity, &run.plan, false)?;
        let unruled = |why| {
            Error::new(ErrorKind::Incomplete, format!("the matcher gave no answer: {why}"))
                .with_hint("run the evaluation again, or name another with --judge-model")
        };
        let ask = async |engine: &Engine| Ok(engine.ask(question).await?.map_err(unruled)?);
        run.conduct(id, Arc::new(drop), ask).await?.map_err(Stop::Waiting)
    }
}
