//! `--until-clean`: reviews the fixed code from nothing, fixes what that finds, and so on.
//!
//! Each review and each fix is a run of its own. Resuming any of them replays the whole loop.

use super::report::{Cycle, FixReport};
use super::source::Findings;
use super::start::plan_request;
use super::{FixOptions, FixRequest, Only};
use crate::base::error::Result;
use crate::commands::review::start::{self as review, FullReview};
use crate::domain::judge::Outcome;
use crate::domain::report::Usage;
use crate::engine::plan::Plan;
use crate::engine::planned_run::{PlannedRun, RunResult, Waiting};
use crate::engine::project::Project;
use crate::engine::{Event, Observer};
use crate::snapshot::Snapshot;

/// Adds the cycles to the report of the first fix, unless one of them has to wait for its host.
pub(super) async fn repeat(
    project: &Project,
    report: &mut FixReport,
    first: &Plan,
    request: &FixRequest,
    observer: &Observer,
) -> Result<Option<Waiting>> {
    let repository = project.repository_at(&first.root)?;
    let most = request.options.max_cycles.map_or(0, |most| most.get());
    report.max_cycles = (most > 0).then_some(most);
    // An id means nothing in another run.
    let only = Some(request.options.only.clone()).filter(|only| !matches!(only, Only::Ids(_)));
    let options = FixOptions { only: only.unwrap_or_default(), ..request.options.clone() };
    let mut fixed = report.delivery.snapshot.clone();

    for number in 1..=most {
        let Some(commit) = fixed.take() else { break };
        observer(Event::Notice(format!(
            "cycle {number} of at most {most}: reviewing {commit:.7} afresh"
        )));
        let mut plan = Plan { parent: Some(report.run.clone()), ..first.clone() };
        plan.set_input(&FullReview)?;
        plan.pinned = repository.moved_to(&first.pinned, &commit)?;
        plan.pinned.description += ", with its fixes";
        plan.pinned.pull_request.iter_mut().for_each(|pull| pull.file_count = None);

        let snapshot = Snapshot::open(repository.clone(), plan.pinned.clone())?;
        let run = PlannedRun::new(project, after_spending(&plan, report.usage), snapshot)?;
        let review = match review::run(review::open(run)?, false, observer.clone()).await? {
            RunResult::Finished(review) => review,
            RunResult::Waiting(waiting) => return Ok(Some(waiting)),
        };
        report.usage = report.usage.plus(review.usage);

        let findings =
            Findings::of_review(&review, &options.only, after_spending(&plan, report.usage));
        let blocking = findings.defects.iter().filter(|(defect, _)| defect.blocks);
        report.left = blocking.map(|(defect, _)| defect.heading()).collect();
        let chosen = findings.defects.iter().filter(|(_, is_chosen)| *is_chosen);
        let mut cycle = Cycle {
            review: review.run.clone(),
            outcome: review.outcome,
            findings: chosen.map(|(defect, _)| defect.heading()).collect(),
            fix: None,
        };
        if review.outcome == Outcome::Incomplete {
            report.left.push(format!(
                "review {} is incomplete: {}",
                review.run,
                review.gaps.join("; ")
            ));
        } else if number < most && !cycle.findings.is_empty() {
            let fix =
                plan_request(project, findings, options.clone(), Vec::new(), request.given_at)?;
            let id = fix.enter(false)?;
            let next = match fix.fix_and_deliver(id, observer.clone()).await? {
                RunResult::Finished(next) => next,
                RunResult::Waiting(waiting) => return Ok(Some(waiting)),
            };
            (report.usage, report.left) = (report.usage.plus(next.usage), next.left.clone());
            fixed = next.delivery.snapshot.clone();
            cycle.fix = Some(Box::new(next));
        }
        report.cycles.push(cycle);
    }
    Ok(None)
}

/// The caps hold for the loop as a whole.
fn after_spending(plan: &Plan, spent: Usage) -> Plan {
    let mut plan = plan.clone();
    let settings = &mut plan.settings;
    settings.max_calls = settings.max_calls.map(|cap| cap.saturating_sub(spent.calls));
    let cost = spent.cost_usd.or(spent.partial_cost_usd).unwrap_or(0.0);
    settings.max_cost = settings.max_cost.map(|cap| cap.less(cost));
    plan
}
