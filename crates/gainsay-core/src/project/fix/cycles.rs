//! `--until-clean`: reviews the fixed code from nothing, fixes what that finds, and so on.
//!
//! Each review and each fix is a run of its own. Resuming any of them replays the whole loop.

use super::source::Findings;
use crate::domain::fix::{Cycle, FixReport};
use crate::domain::judge::Outcome;
use crate::domain::report::Usage;
use crate::engine::{Event, Observer};
use crate::error::Result;
use crate::fix::{FixOptions, Order, Selection};
use crate::project::plan::{Job, Plan};
use crate::project::run::Run;
use crate::project::{Project, Review, RunState, Waiting};
use crate::repo::Snapshot;

impl Project {
    /// Adds the cycles to the report of the first fix, unless one of them has to wait for its host.
    pub(super) async fn repeat(
        &self,
        report: &mut FixReport,
        first: &Plan,
        order: &Order,
        observer: &Observer,
    ) -> Result<Option<Waiting>> {
        let repository = self.repository_at(&first.root)?;
        let most = order.options.max_cycles.map_or(0, |most| most.get());
        // An id means nothing in another run.
        let only = Some(order.options.only.clone()).filter(|it| !matches!(it, Selection::Ids(_)));
        let options = FixOptions { only: only.unwrap_or_default(), ..order.options.clone() };
        let mut fixed = report.delivery.snapshot.clone();

        for number in 1..=most {
            let Some(commit) = fixed.take() else { break };
            observer(Event::Notice(format!(
                "cycle {number} of at most {most}: reviewing {commit:.7} afresh"
            )));
            let mut plan =
                Plan { job: Job::Review, parent: Some(report.run.clone()), ..first.clone() };
            plan.pinned = repository.moved_to(&first.pinned, &commit)?;
            plan.pinned.description += ", with its fixes";
            plan.pinned.pull_request.iter_mut().for_each(|pull| pull.file_count = None);

            let snapshot = Snapshot::open(repository.clone(), plan.pinned.clone())?;
            let run = Run::new(self, after_spending(&plan, report.usage), snapshot)?;
            let review = match Review::new(run)?.run(false, observer.clone()).await? {
                RunState::Finished(review) => review,
                RunState::Waiting(waiting) => return Ok(Some(waiting)),
                _ => unreachable!("a review ends in a report, or waits"),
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
                let fix = self.order(findings, options.clone(), Vec::new(), order.given_at)?;
                let id = fix.enter(false)?;
                let next = match fix.once(id, observer.clone()).await? {
                    Ok(next) => next,
                    Err(waiting) => return Ok(Some(waiting)),
                };
                (report.usage, report.left) = (report.usage.plus(next.usage), next.left.clone());
                fixed = next.delivery.snapshot.clone();
                cycle.fix = Some(Box::new(next));
            }
            report.cycles.push(cycle);
        }
        Ok(None)
    }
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
