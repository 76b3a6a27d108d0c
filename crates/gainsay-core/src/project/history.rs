//! Looks at stored runs, and takes a host's answers.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::plan::{Job, Plan};
use super::{Project, answers, council};
use crate::domain::council::Recommendation;
use crate::domain::criterion;
use crate::domain::fix::FixReport;
use crate::domain::judge::judge;
use crate::domain::report::Report;
use crate::domain::text::decode;
use crate::error::{Error, ErrorKind, Result};
use crate::fix::FixSource;
use crate::journal::{PendingRequest, StoredRun};
use crate::model::Response;

/// Where a run stands.
#[derive(Debug)]
#[non_exhaustive]
pub enum RunState {
    /// It has a report, which may say that the review is incomplete.
    Finished(Box<Report>),
    #[doc(hidden)]
    Recommended(Box<Recommendation>),
    #[doc(hidden)]
    Fixed(Box<FixReport>),
    /// The model is `host`: [answer](Project::answer) each request, then [resume](Project::resume).
    Waiting(Waiting),
    /// A verification has written its claims to this file, and stopped.
    #[doc(hidden)]
    Drafted(std::path::PathBuf),
}

/// A run that goes on once its host has answered.
#[derive(Debug, Serialize)]
#[serde(tag = "outcome", rename = "waiting")]
#[non_exhaustive]
pub struct Waiting {
    pub run: String,
    pub requests: Vec<PendingRequest>,
}

/// A line in the list of runs.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct RunSummary {
    pub run: String,
    pub command: String,
    pub used_at: Timestamp,
    /// An outcome, `waiting`, or `unfinished`.
    pub outcome: String,
    pub open_findings: usize,
    pub base: String,
    pub head: String,
    pub description: String,
}

impl Project {
    /// The latest first.
    pub fn runs(&self) -> Result<Vec<RunSummary>> {
        let summary = |stored: StoredRun| {
            let plan: Plan = stored_json(stored.plan)?;
            let report = stored.report.filter(|_| !stored.is_waiting);
            let state = report.map(|report| self.finished(report, &plan)).transpose()?;
            let (outcome, open_findings) = match state {
                Some(RunState::Finished(report)) => {
                    let open = report.findings.iter().filter(|it| it.standing.is_open());
                    (report.outcome.to_string(), open.count())
                }
                Some(RunState::Recommended(it)) => (it.outcome.to_string(), it.fixes.len()),
                Some(RunState::Fixed(it)) => (it.outcome.to_string(), it.left.len()),
                _ if stored.is_waiting => ("waiting".to_owned(), 0),
                _ => ("unfinished".to_owned(), 0),
            };
            Ok(RunSummary {
                outcome,
                open_findings,
                run: stored.id,
                command: stored.command,
                used_at: stored.used_at,
                base: plan.pinned.base,
                head: plan.pinned.head,
                description: match &plan.job {
                    Job::Council(agenda) => council::title(agenda),
                    Job::Fix(order) => format!("fix of {}", order.source),
                    _ => plan.pinned.description,
                },
            })
        };
        self.journal.runs("", u32::MAX)?.into_iter().map(summary).collect()
    }

    /// Where a run, or the latest, stands. Its report is judged with today's dismissals.
    pub fn state(&self, run: Option<&str>) -> Result<RunState> {
        let stored = self.stored_run(run)?;
        if stored.is_waiting {
            return Ok(RunState::Waiting(Waiting {
                requests: self.journal.pending(&stored.id)?,
                run: stored.id,
            }));
        }
        let report = stored.report.ok_or_else(|| unfinished(&stored.id))?;
        self.finished(report, &stored_json(stored.plan)?)
    }

    /// A stored result, with what people have said about it since.
    fn finished(&self, result: Value, plan: &Plan) -> Result<RunState> {
        if let Job::Council(_) = plan.job {
            let it: Recommendation = stored_json(result)?;
            let decision = self.decision(&it.run)?;
            return Ok(RunState::Recommended(Box::new(Recommendation { decision, ..it })));
        }
        if let Job::Fix(_) = plan.job {
            return stored_json(result).map(RunState::Fixed);
        }
        Ok(RunState::Finished(Box::new(self.judged(stored_json(result)?, plan)?)))
    }

    /// The report of a run that has finished or, for a fix, of the review behind it.
    pub fn report(&self, run: Option<&str>) -> Result<Report> {
        let (run, _) = self.plan_behind(run)?;
        match self.state(Some(&run))? {
            RunState::Finished(report) => Ok(*report),
            RunState::Recommended(it) => {
                Err(Error::input(format!("run {} is a council, and not a review", it.run))
                    .with_hint("`gainsay runs` lists the others"))
            }
            RunState::Fixed(it) => {
                Err(Error::input(format!("run {} is a fix, and not a review", it.run))
                    .with_hint("`gainsay runs` lists the others"))
            }
            _ => Err(unfinished(&run)),
        }
    }

    /// Stores a host's answer if it is a good one, and returns what is still pending.
    pub fn answer(&self, run: &str, request: &str, answer: &[u8]) -> Result<Waiting> {
        let run = self.stored_run(Some(run))?.id;
        let pending = self.journal.pending(&run)?;
        let Some(request) = pending.iter().find(|pending| pending.id == request) else {
            let error = Error::input(format!("run {run} has no pending request `{request}`"));
            return Err(error.with_hint(format!(
                "it may be answered already; `gainsay show {run}` lists the rest"
            )));
        };
        let text = self.environment.secrets().hide(&decode(answer));
        answers::check(request.step, &text).map_err(|fault| {
            Error::input(format!("the answer was refused: {fault}")).with_hint(format!(
                "answer again; the schema is in {}",
                request.prompt_file.display()
            ))
        })?;
        self.journal.record(&run, &request.id, &Response { text, ..Response::default() })?;
        Ok(Waiting { requests: self.journal.pending(&run)?, run })
    }

    pub(super) fn judged(&self, mut report: Report, plan: &Plan) -> Result<Report> {
        let replied = plan.pinned.pull_request.iter().flat_map(|pull| pull.dismissals.clone());
        let dismissals =
            [self.journal.dismissals()?, plan.shared_dismissals.clone(), replied.collect()];
        judge(&mut report, &dismissals.concat());
        (plan.settings.protocol.unwrap_or_default().rules().conclude)(&mut report);
        if let Job::Verify(brief) = &plan.job {
            criterion::conclude(&mut report, brief.orchestrated);
        }
        Ok(report)
    }

    /// The report of a run that has finished, before any dismissal.
    pub(super) fn unjudged(&self, run: &str) -> Result<Report> {
        let stored = self.stored_run(Some(run))?;
        let report = stored.report.filter(|_| !stored.is_waiting);
        stored_json(report.ok_or_else(|| unfinished(&stored.id))?)
    }

    pub(super) fn stored_plan(&self, run: Option<&str>) -> Result<(String, Plan)> {
        let stored = self.stored_run(run)?;
        Ok((stored.id, stored_json(stored.plan)?))
    }

    /// Like [`Self::stored_plan`], but a fix stands for the last run whose findings it dealt with.
    pub(super) fn plan_behind(&self, run: Option<&str>) -> Result<(String, Plan)> {
        let (id, plan) = self.stored_plan(run)?;
        let Job::Fix(order) = &plan.job else { return Ok((id, plan)) };
        if let Ok(RunState::Fixed(report)) = self.state(Some(&id))
            && let Some(cycle) = report.cycles.last()
        {
            return self.stored_plan(Some(&cycle.review));
        }
        match &order.origin {
            FixSource::Run(source) => self.stored_plan(source.as_deref()),
            FixSource::Manifest(_) => Ok((id, plan)),
        }
    }

    /// The run whose id starts with `prefix`, or the latest.
    fn stored_run(&self, prefix: Option<&str>) -> Result<StoredRun> {
        let limit = if prefix.is_some() { 2 } else { 1 };
        let mut runs = self.journal.runs(prefix.unwrap_or_default(), limit)?;
        let problem = match (runs.pop(), prefix) {
            (Some(run), _) if runs.is_empty() => return Ok(run),
            (_, None) => {
                return Err(Error::input("there is no run yet")
                    .with_hint("start one with `gainsay review`"));
            }
            (Some(_), Some(prefix)) => format!("more than one run starts with `{prefix}`"),
            (None, Some(prefix)) => {
                format!("there is no run `{prefix}` in {}", self.root().display())
            }
        };
        Err(Error::input(problem).with_hint("`gainsay runs` lists them"))
    }
}

fn unfinished(run: &str) -> Error {
    Error::input(format!("run {run} has not finished"))
        .with_hint(format!("continue it with `gainsay resume {run}`"))
}

pub(super) fn stored_json<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| {
        Error::new(ErrorKind::Journal, format!("a run in the journal cannot be read: {error}"))
            .with_hint("it may come from a newer gainsay")
    })
}
