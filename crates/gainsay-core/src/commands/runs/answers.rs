//! Takes a host's answer, if it has the type that its step expects and refers to what exists.

use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::commands::council::clerk::CLERK;
use crate::commands::council::references::{Known, Referring};
use crate::commands::council::{answers as council, references};
use crate::commands::eval::evaluator::Evaluator;
use crate::commands::eval::matching::MatchAnswer;
use crate::commands::fix::answers as fix;
use crate::commands::review::answers as review;
use crate::commands::review::discussion::Weighing;
use crate::commands::{init, verify};
use crate::engine::journal::PendingRequest;
use crate::engine::planned_run::Waiting;
use crate::engine::project::Project;
use crate::engine::stored_runs;
use crate::model::answer::{Answer, AnswerError, parse};
use crate::model::{Response, Step};

/// Stores a host's answer if it is a good one, and returns what is still pending.
pub fn answer(project: &Project, run: &str, request: &str, answer: &[u8]) -> Result<Waiting> {
    let run = stored_runs::find(project, Some(run))?.id;
    let pending = project.journal.pending(&run)?;
    let Some(request) = pending.iter().find(|pending| pending.id == request) else {
        let error = Error::input(format!("run {run} has no pending request `{request}`"));
        return Err(error.with_hint(format!(
            "it may be answered already; `gainsay show {run}` lists the rest"
        )));
    };
    let text = project.environment.secrets().hide(&decode(answer));
    check(request, &text, &referents(project, &run, request)?).map_err(|fault| {
        Error::input(format!("the answer was refused: {fault}"))
            .with_hint(format!("answer again; the schema is in {}", request.prompt_file.display()))
    })?;
    project.journal.record(&run, &request.id, &Response { text, ..Response::default() })?;
    Ok(Waiting { requests: project.journal.pending(&run)?, run })
}

/// Like [`answer`], for a run in the journal of evaluations.
pub fn answer_evaluation(
    evaluator: &Evaluator,
    run: &str,
    request: &str,
    bytes: &[u8],
) -> Result<()> {
    let run = evaluator.run_awaiting(run, request)?;
    answer(&evaluator.home, &run, request, bytes).map(drop)
}

/// What an answer may refer to.
struct Referents {
    /// How many findings the run has.
    findings: u32,
    /// Absent outside a council.
    known: Option<Known>,
}

fn referents(project: &Project, run: &str, request: &PendingRequest) -> Result<Referents> {
    let known = project.journal.effect(run, &references::key(&request.id))?;
    Ok(Referents { findings: project.journal.finding_count(run)?, known })
}

/// Why a host's answer is not stored.
#[derive(Debug, thiserror::Error)]
enum HostAnswerError {
    #[error(transparent)]
    Unusable(#[from] AnswerError),
    #[error("there is no finding F{0}")]
    NoSuchFinding(u32),
    #[error("{0}")]
    DanglingReference(String),
}

impl Referents {
    fn check<A: Referring>(&self, text: &str) -> Result<(), HostAnswerError> {
        let answer = parse::<A>(text)?;
        let dangling = self.known.as_ref().and_then(|known| answer.dangling(known));
        dangling.map_or(Ok(()), |why| Err(HostAnswerError::DanglingReference(why)))
    }

    fn check_findings(
        &self,
        mut numbers: impl Iterator<Item = u32>,
    ) -> Result<(), HostAnswerError> {
        // With no finding in the run, a wrong number loses no ruling.
        let missing =
            numbers.find(|number| self.findings > 0 && !(1..=self.findings).contains(number));
        missing.map_or(Ok(()), |number| Err(HostAnswerError::NoSuchFinding(number)))
    }
}

fn fits<A: Answer>(text: &str) -> Result<(), HostAnswerError> {
    parse::<A>(text)?;
    Ok(())
}

/// What is wrong with an answer to this request, if anything.
fn check(
    request: &PendingRequest,
    text: &str,
    referents: &Referents,
) -> Result<(), HostAnswerError> {
    match request.step {
        Step::Review => fits::<review::Review>(text),
        Step::Probe => fits::<review::Probes>(text),
        Step::Prove => fits::<review::Attempt>(text),
        Step::Examine => {
            let responses = parse::<review::Examination>(text)?.responses.into_iter();
            let named = responses
                .flat_map(|response| response.duplicate_of.into_iter().chain([response.finding]));
            referents.check_findings(named)
        }
        Step::Reply => {
            let replies = parse::<review::Replies>(text)?.responses.into_iter();
            referents.check_findings(replies.map(|reply| reply.finding))
        }
        Step::Weigh => fits::<Weighing>(text),
        Step::Speak => referents.check::<council::Speech>(text),
        Step::Question if request.role == CLERK => fits::<council::Framing>(text),
        Step::Question => referents.check::<council::Questioning>(text),
        Step::Moderate => referents.check::<council::Moderation>(text),
        Step::Recommend => referents.check::<council::Ruling>(text),
        Step::Confirm => referents.check::<council::Confirmations>(text),
        Step::Claims => fits::<verify::DraftedClaims>(text),
        Step::Fix | Step::Simplify => fits::<fix::Fix>(text),
        Step::Setup => fits::<init::Proposal>(text),
        Step::Match => fits::<MatchAnswer>(text),
        Step::Judge => fits::<verify::JudgeAnswer>(text),
    }
}
