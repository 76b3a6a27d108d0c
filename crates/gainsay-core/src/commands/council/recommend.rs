//! Turns the arbiter's answer into the recommendation, without what was not argued or is out of scope.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::json;

use super::CouncilSetup;
use super::answers::{Id, Point, Problem, Ruling, Scope};
use super::ask::ask;
use super::citations::{ask_verifier, look_up};
use super::context::CouncilContext;
use super::recommendation::{
    Action, Advice, Fix, Member, MessageKind, Recommendation, Verification,
};
use super::references::Reference;
use super::seats::ARBITER;
use crate::base::error::Result;
use crate::base::text::count;
use crate::domain::finding::Severity;
use crate::engine::Flow;

const NOT_ARGUED: &str = "nobody argued it";

/// The problems that the arbiter lists, sorted by what becomes of them.
#[derive(Default)]
struct Audit {
    fixes: Vec<Fix>,
    discoveries: Vec<String>,
    dropped: Vec<String>,
}

pub async fn recommend(cx: &CouncilContext<'_>, converged: bool) -> Flow<Recommendation> {
    let CouncilContext { engine, setup, transcript, .. } = cx;
    let missing = setup.roles().filter(|role| cx.failures().is_gone(setup, role)).collect_vec();
    let context = json!({"missing": missing, "has_registry": !setup.registry.is_empty()});
    let rows = (1..=setup.registry.len() as u32).map(Reference::Regression);
    let ruling: Option<Ruling> =
        ask(cx, ARBITER, "writes the recommendation", context, rows).await?;
    cx.failures().end_turn(engine, setup)?;
    let ruling = ruling.expect("a turn cannot end without the arbiter");

    let Audit { mut fixes, discoveries, mut dropped } = audit(cx, ruling.findings)?;
    let mut argued = |points: Vec<Point>| {
        let (kept, rest): (Vec<_>, Vec<_>) =
            points.into_iter().partition(|point| transcript.has_argument(&point.argued_in));
        dropped.extend(rest.iter().map(|point| format!("{} ({NOT_ARGUED})", point.text)));
        kept.into_iter()
    };
    let conditions = argued(ruling.conditions).map(|point| point.text).collect_vec();
    let amendments = argued(ruling.amendments).map(|point| point.text).collect();
    let actions = argued(ruling.actions).map(|Point { text, owner, .. }| Action { text, owner });
    let actions = actions.collect();

    let mut limitations = cx.brief.limitations.clone();
    let phantoms = fixes.extract_if(.., |fix| fix.status == Verification::Phantom);
    let purged = Vec::from_iter(phantoms.map(|fix| {
        let reasons = fix.citations.iter().map(|citation| &citation.reason).join("; ");
        format!("{} (PHANTOM: {reasons})", fix.title)
    }));
    dropped.extend(purged.iter().cloned());
    if !purged.is_empty() {
        let findings = count(purged.len(), "finding");
        limitations
            .push(format!("The advice may rest on {findings} about code that does not exist."));
    }
    if ruling.recommendation == Advice::Conditional && conditions.is_empty() && fixes.is_empty() {
        limitations
            .push("The advice is conditional, but no condition that was argued is left.".into());
    }
    fixes.sort_by_key(|fix| fix.severity);
    for (fix, number) in fixes.iter_mut().zip(1..) {
        fix.id = format!("F{number}");
    }
    ask_verifier(cx, &mut fixes).await?;
    limitations.extend(cx.failures().bad_references.clone());
    limitations.extend(setup.limitations.iter().cloned());
    limitations.extend(engine.caveats());

    let member = |role: &str| {
        let model = engine.chosen_models.model_for(role)?.profile().name.clone();
        Some(Member { role: role.to_owned(), model })
    };
    let absences = cx.failures().listed_absences(setup);
    Ok(Recommendation {
        format: 1,
        run: engine.run.clone(),
        outcome: ruling.recommendation,
        motion: setup.proposal.motion.clone(),
        motion_type: setup.motion_type,
        summary: ruling.summary,
        reasoning: ruling.reasoning,
        lineage: lineage(setup, &fixes),
        conditions,
        actions,
        fixes,
        amendments,
        discoveries,
        advocates: ruling.advocates,
        critics: ruling.critics,
        conflicts: ruling.conflicts,
        unsupported: ruling.unsupported,
        dropped,
        purged,
        limitations,
        members: setup.roles().filter_map(member).collect(),
        absences,
        rounds: transcript.round,
        converged,
        transcript: transcript.messages.clone(),
        file: String::new(),
        created: Timestamp::now(),
        decision: None,
        usage: engine.usage(),
    })
}

fn audit(cx: &CouncilContext, problems: Vec<Problem>) -> Result<Audit> {
    let mut audit = Audit::default();
    let taken_up = problems.iter().flat_map(|problem| problem.argued_in.clone()).collect_vec();
    for problem in problems {
        let Problem { title, detail, scope, .. } = &problem;
        match (scope, problem.critical) {
            _ if !cx.transcript.has_argument(&problem.argued_in) => {
                audit.dropped.push(format!("{title} ({NOT_ARGUED})"));
            }
            (Scope::Motion, _) => audit.fixes.push(to_fix(cx, problem)?),
            (_, None) => audit.dropped.push(format!("{title} ({scope})")),
            (_, Some(danger)) => {
                let fix = to_fix(cx, problem.clone())?;
                let place = fix.place().map(|place| format!(", `{}:{}`", place.file, place.line));
                let place = place.unwrap_or_default();
                audit.discoveries.push(format!("{title} ({danger}, {scope}{place}). {detail}"));
            }
        }
    }
    // A critical discovery is passed on even if the arbiter overlooks it.
    let alarms = cx.transcript.messages.iter().filter(|message| {
        message.kind == MessageKind::CriticalDiscovery && !taken_up.contains(&Id(message.id))
    });
    audit.discoveries.extend(alarms.map(|alarm| {
        format!("{} (raised in M{}; the arbiter did not take it up)", alarm.gist, alarm.id)
    }));
    Ok(audit)
}

fn to_fix(cx: &CouncilContext, problem: Problem) -> Result<Fix> {
    let cited = problem.citations.iter().filter(|_| cx.setup.is_code());
    let citations = cited.map(|citation| look_up(&cx.engine.snapshot, citation)).try_collect()?;
    let rows = 1..=cx.setup.registry.len() as u32;
    let mut fix = Fix {
        id: String::new(),
        title: problem.title,
        detail: problem.detail,
        fix: problem.fix,
        category: problem.category,
        severity: problem.severity.unwrap_or(Severity::P2),
        status: Verification::Skipped,
        citations,
        resolves: problem.resolves.iter().map(|id| id.0).filter(|row| rows.contains(row)).collect(),
    };
    fix.take_status();
    Ok(fix)
}

/// Says which council this one follows, and which open regressions its fixes would end.
fn lineage(setup: &CouncilSetup, fixes: &[Fix]) -> Vec<String> {
    let earlier =
        setup.earlier.iter().map(|earlier| format!("This council follows `{}`.", earlier.file));
    let resolved = fixes.iter().flat_map(|fix| {
        fix.resolves.iter().map(|&number| {
            let row = &setup.registry[number as usize - 1];
            let cells = row.iter().map(|(column, cell)| format!("{column}: {cell}")).join("; ");
            format!("{} would end an open regression. {cells}", fix.id)
        })
    });
    earlier.chain(resolved).collect()
}
