//! Asks one role about a reply, looks up what it cites, and runs its script.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::base::error::Result;
use crate::base::lenient;
use crate::commands::review::ask::{Task, ask};
use crate::commands::review::cite::clean_text;
use crate::commands::review::context::ReviewContext;
use crate::commands::review::notes::Need;
use crate::commands::review::objection::ObjectionChecker;
use crate::domain::citation::Citation;
use crate::domain::claim::Ground;
use crate::domain::finding::Finding;
use crate::domain::proof::{Edit, Proof, Reproduction};
use crate::domain::reply::{Incoming, Opinion, Position, ReplyTestResult};
use crate::engine::{Flow, NoAnswer};
use crate::evidence::reproduction::test_objection;
use crate::model::Step;
use crate::model::answer::Answer;

const MAX_CITATIONS: usize = 8;

// Doc comments on its fields are read by models, in the schema.
#[derive(Deserialize, JsonSchema)]
pub struct Weighing {
    #[serde(deserialize_with = "lenient::word")]
    position: Position,
    /// Only with `objection-holds`.
    #[serde(default, deserialize_with = "lenient::word_or_default")]
    ground: Ground,
    /// What the person will read.
    answer: String,
    #[serde(default, deserialize_with = "lenient::or_default")]
    citations: Vec<Citation>,
    #[serde(default)]
    reproduction: Option<Reproduction>,
    /// They take away what the objection relies on, so that the script fails.
    #[serde(default, deserialize_with = "lenient::or_default")]
    counter_edits: Vec<Edit>,
}

impl Answer for Weighing {
    const STEP: Step = Step::Weigh;
    const KEYS: &[&str] = &["position"];
}

/// What a role is asked about.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub finding: &'a Finding,
    pub incoming: &'a Incoming,
    /// The critic's opinion, when the reporter is asked.
    pub first: Option<&'a Opinion>,
}

pub struct Consulted {
    pub opinion: Opinion,
    /// The proof that its script makes, if it proves the finding.
    pub proof: Option<Proof>,
}

/// A role's opinion. If its own evidence lets it down, it is shown that, and asked once more.
pub async fn consult(
    cx: &ReviewContext<'_>,
    role: &str,
    case: Case<'_>,
) -> Flow<Result<Consulted, NoAnswer>> {
    Ok(match attempt(cx, role, case, None).await? {
        Ok(first) if falls_short(cx, case, &first.opinion) => {
            attempt(cx, role, case, Some(&first.opinion)).await?
        }
        first => first,
    })
}

fn falls_short(cx: &ReviewContext, case: Case, opinion: &Opinion) -> bool {
    use ReplyTestResult::{Broken, Passes, Prevented};
    let is_misquoted = opinion.false_quotes > 0 && !opinion.is_supported;
    is_misquoted
        || match (opinion.position, opinion.test_result()) {
            (_, Some(Broken)) | (Position::FindingHolds, Some(Passes | Prevented)) => true,
            (Position::ObjectionHolds, Some(Passes)) => opinion.ground == Ground::Fact,
            (Position::ObjectionHolds, None) => {
                let finding = case.finding;
                let needs_a_run = finding.is_proven() && !finding.is_by_the_checks();
                needs_a_run
                    && opinion.ground == Ground::Fact
                    && case.first.is_none()
                    && cx.sandbox.is_ok()
            }
            _ => false,
        }
}

/// No run can show what was meant, and the first proof has already compared the two sides.
fn is_testable(ground: Ground) -> bool {
    matches!(ground, Ground::Fact | Ground::Reproduction)
}

async fn attempt(
    cx: &ReviewContext<'_>,
    role: &str,
    case: Case<'_>,
    last_try: Option<&Opinion>,
) -> Flow<Result<Consulted, NoAnswer>> {
    let Case { finding, incoming, first } = case;
    let file = &finding.caused_by.as_ref().unwrap_or(&finding.place).file;
    let packet = cx.packets.iter().position(|packet| packet.paths().any(|path| path == file));
    let activity = format!("weighs the reply to {}", finding.id);
    let round = 1 + u32::from(last_try.is_some());
    let task = Task { round, ..Task::new(role, packet.unwrap_or(0), &activity) };
    let mut task = task.about("weigh", &[finding]);
    task.context["messages"] = json!(cx.statements);
    task.context["is_open"] = json!(finding.standing.is_open());
    task.context["runs_code"] = json!(cx.sandbox.is_ok());
    task.context["incoming"] = json!(incoming);
    task.context["first"] = json!(first);
    task.context["last_try"] = json!(last_try);
    let mut weighing = match ask::<Weighing>(cx, task, Need::Optional).await? {
        Ok(weighing) => weighing,
        Err(why) => return Ok(Err(why)),
    };

    let mut opinion = checked(cx, role, finding, &weighing)?;
    // The reporter's script is of use only against a concession that rests on what the code does.
    let is_wanted = first.map_or(is_testable(opinion.ground), |first| {
        is_testable(first.ground) && opinion.position != Position::ObjectionHolds
    });
    let mut proof = None;
    if let (Some(mut script), Ok(sandbox)) = (weighing.reproduction.take(), &cx.sandbox)
        && is_wanted
    {
        if script.edits.is_empty() {
            script.edits = finding.reproduction.iter().flat_map(|it| it.edits.clone()).collect();
        }
        let script = (script, weighing.counter_edits);
        let tested =
            test_objection(cx.engine, cx.change, sandbox, finding, script, &opinion.citations)
                .await?;
        (opinion.test, proof) = (Some(tested.0), tested.1);
    }
    Ok(Ok(Consulted { opinion, proof }))
}

/// An answer with only the citations that are found, by the rules for a critic's.
fn checked(
    cx: &ReviewContext,
    role: &str,
    finding: &Finding,
    answer: &Weighing,
) -> Result<Opinion> {
    // There is nothing to concede about a finding that has been set aside.
    let position = if finding.standing.is_open() { answer.position } else { Position::NoObjection };
    let ground = if position == Position::ObjectionHolds { answer.ground } else { Ground::Fact };
    let checker = ObjectionChecker::new(&cx.engine.snapshot, cx.change, &cx.statements)?;
    let (mut supporting, mut others, mut false_quotes) = (Vec::new(), Vec::new(), 0);
    for citation in answer.citations.iter().take(MAX_CITATIONS) {
        let find = |ground| -> Result<_> {
            Ok(checker.supporting_places(vec![citation.clone()], ground, finding)?.pop())
        };
        if let Some(place) = find(ground)? {
            supporting.push(place);
        } else if let Some(place) = find(Ground::Fact)?.or(find(Ground::Intent)?) {
            others.push(place);
        } else {
            false_quotes += 1;
        }
    }
    Ok(Opinion {
        role: role.to_owned(),
        position,
        ground,
        text: clean_text(&answer.answer),
        is_supported: !supporting.is_empty(),
        citations: [supporting, others].concat(),
        false_quotes,
        test: None,
    })
}
