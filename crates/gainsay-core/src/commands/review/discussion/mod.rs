//! Answers people's replies to the findings of a finished review.
//!
//! `consult` gets a role's opinion and runs its script, `ruling` says what follows, and `views`
//! puts it into words. A reply is a part of its run, so the journal replays it like any other step.

mod consult;
mod ruling;
pub mod views;

pub use self::consult::Weighing;
use self::consult::{Case, consult};
use super::context::ReviewContext;
use super::memory;
use super::pack::Packet;
use super::roles::CRITIC;
use super::start::FullReview;
use crate::base::error::Result;
use crate::domain::change::Change;
use crate::domain::finding::{Finding, Standing};
use crate::domain::reply::{Incoming, Reply, ReplyOutcome};
use crate::domain::report::Report;
use crate::domain::steering::{Lesson, Steering};
use crate::engine::plan::Plan;
use crate::engine::project::Project;
use crate::engine::stored_runs::{self, from_stored};
use crate::engine::{Engine, Flow, NoAnswer, together};

/// The replies of one run.
pub struct Discussion<'a> {
    project: &'a Project,
    plan: &'a Plan,
    incoming: Vec<Incoming>,
    /// The report as the run last finished it.
    stored: Option<Report>,
}

impl<'a> Discussion<'a> {
    /// Reads a run's replies, after adding those that its pull request has gained.
    pub fn open(project: &'a Project, plan: &'a Plan, engine: &Engine) -> Result<Self> {
        let run = &engine.run;
        // `gainsay check` has no model to answer them.
        let pull = plan.pinned.pull_request.as_ref().filter(|_| plan.is::<FullReview>());
        for mut incoming in pull.iter().flat_map(|pull| pull.replies.clone()) {
            incoming.texts().for_each(|text| *text = engine.secrets.mask(text));
            project.journal.add_reply(run, &incoming)?;
        }
        let incoming = project.journal.replies(run)?;
        let stored = if incoming.is_empty() {
            None
        } else {
            stored_runs::find(project, Some(run))?.report.map(from_stored).transpose()?
        };
        Ok(Self { project, plan, incoming, stored })
    }

    /// The finished report, if the user has replied to it since. The review is then not repeated.
    pub fn awaiting_report(&self) -> Option<&Report> {
        let report = self.stored.as_ref()?;
        let is_new = |incoming: &Incoming| {
            report.finding(&incoming.finding).is_ok_and(|it| reply_to(it, incoming).is_none())
        };
        let by_the_user = |incoming: &&Incoming| incoming.message.comment.is_none();
        self.incoming.iter().filter(by_the_user).any(is_new).then_some(report)
    }

    /// Answers each reply that the report has no answer to. Findings are discussed side by side.
    pub async fn answer(
        &self,
        engine: &Engine,
        change: &Change,
        steering: &Steering,
        report: &mut Report,
    ) -> Flow<()> {
        // Findings can share a fingerprint. A pull request's thread is about the open one.
        let target = |incoming: &Incoming| {
            let findings = report.findings.iter();
            let named =
                findings.filter(|it| [&it.id, &it.fingerprint].contains(&&incoming.finding));
            let finding = named.min_by_key(|it| (!it.standing.is_open(), it.number()))?;
            is_due(finding, incoming).then(|| finding.id.clone())
        };
        let due: Vec<_> = self.incoming.iter().filter_map(|it| Some((target(it)?, it))).collect();
        if due.is_empty() {
            return Ok(());
        }
        let mut cx = ReviewContext::prepare(engine, change, &self.plan.settings, steering).await?;
        if cx.packets.is_empty() {
            cx.packets.push(Packet::default());
        }
        let discuss = async |finding: &mut Finding| {
            for (id, incoming) in &due {
                if *id == finding.id && is_due(finding, incoming) {
                    finding.replies.retain(|reply| reply.message != incoming.message);
                    let reply = answer(&cx, finding, incoming).await?;
                    let reply = self.keep(finding, incoming, reply)?;
                    finding.replies.push(reply);
                }
            }
            Ok(())
        };
        together(report.findings.iter_mut().map(discuss)).await?;
        // A review that was not repeated has not counted its own answers again.
        let before = self.awaiting_report().map_or(0, |it| it.usage.calls + it.usage.reused);
        (report.usage, report.gate) = (engine.usage(), self.plan.settings.gate());
        report.usage.reused += before;
        Ok(())
    }

    /// Remembers a concession for later reviews, and notes whether the user awaits this answer.
    fn keep(&self, finding: &Finding, incoming: &Incoming, mut reply: Reply) -> Result<Reply> {
        let (journal, reason) = (&self.project.journal, &incoming.message.text);
        match reply.outcome {
            ReplyOutcome::Conceded => {
                journal.concede(&Lesson {
                    fingerprint: finding.fingerprint.clone(),
                    file: finding.place.file.clone(),
                    definition: finding.definition.clone(),
                    title: finding.title.clone(),
                    reason: reason.clone(),
                    was_conceded: true,
                })?;
                reply.suggested_rule =
                    memory::suggest_rule(self.project, &self.plan.shared_dismissals, reason)?;
            }
            ReplyOutcome::Reopened => journal.forget_concession(&finding.fingerprint)?,
            _ => {}
        }
        let before = self.stored.as_ref().and_then(|report| report.finding(&finding.id).ok());
        reply.is_awaited = incoming.message.comment.is_none()
            && before.is_none_or(|before| is_due(before, incoming));
        Ok(reply)
    }
}

fn reply_to<'a>(finding: &'a Finding, incoming: &Incoming) -> Option<&'a Reply> {
    finding.replies.iter().find(|reply| reply.message == incoming.message)
}

fn is_due(finding: &Finding, incoming: &Incoming) -> bool {
    let is_moot = incoming.was_conceded && !finding.standing.is_open()
        || incoming.message.comment.is_some() && finding.standing == Standing::Fixed;
    !is_moot && reply_to(finding, incoming).is_none_or(|it| it.outcome == ReplyOutcome::Unanswered)
}

/// The critic weighs a reply. Nothing is conceded until the finding's reporter has been heard too.
async fn answer(cx: &ReviewContext<'_>, finding: &mut Finding, incoming: &Incoming) -> Flow<Reply> {
    let reply = |(outcome, reason), opinions| Reply {
        message: incoming.message.clone(),
        outcome,
        reason,
        opinions,
        suggested_rule: None,
        is_awaited: false,
    };
    let unanswered = |why: NoAnswer| reply((ReplyOutcome::Unanswered, why.to_string()), Vec::new());

    let first = match consult(cx, CRITIC, Case { finding, incoming, first: None }).await? {
        Ok(first) => first,
        Err(why) => return Ok(unanswered(why)),
    };
    if let Some(ruling) = ruling::after_the_critic(finding, &first) {
        return Ok(reply(ruling, vec![first.opinion]));
    }
    // A check cannot speak, and the critic must not second itself.
    let mut reporters = finding.reporters.iter().map(String::as_str);
    let reporter = reporters.find(|&role| role != CRITIC && cx.roster.roles().any(|it| it == role));
    let reporter = reporter.unwrap_or(cx.roster.first_reader());
    let case = Case { finding, incoming, first: Some(&first.opinion) };
    let second = match consult(cx, reporter, case).await? {
        Ok(second) => second,
        Err(why) => return Ok(unanswered(why)),
    };
    let ruling = ruling::after_the_reporter(finding, &first.opinion, &second);
    Ok(reply(ruling, vec![first.opinion, second.opinion]))
}
