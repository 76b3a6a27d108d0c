//! The gate after a council: the user's yes or no to its recommendation, and what a yes writes.

use itertools::Itertools;

use super::files;
use super::recommendation::{Decision, Recommendation};
use super::start::stored_council;
use crate::base::disk::DirLock;
use crate::base::error::Result;
use crate::domain::change::Side;
use crate::engine::plan::Plan;
use crate::engine::project::Project;
use crate::evidence::suite::{self, SuitePair};

/// The keys of the gate in the journal. A yes may follow a no, and nothing follows a yes.
const ACCEPTED: &str = "gate-accepted";
const DECLINED: &str = "gate-declined";

/// Takes the answer at the gate, and says what was written because of it.
pub fn decide(
    project: &Project,
    recommendation: &mut Recommendation,
    decision: Decision,
) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    if decision != Decision::Yes {
        project.journal.record(&recommendation.run, DECLINED, &decision)?;
    } else if stored_decision(project, &recommendation.run)? != Some(Decision::Yes) {
        let (plan, setup) = stored_council(project, &recommendation.run)?;
        if setup.is_code() {
            let lock = DirLock::wait_for(&plan.folder)?.recording(&project.repository.outputs);
            notes = files::mark_resolved(&lock, &setup, recommendation)?;
            notes.extend(files::replace(
                &lock,
                files::MANIFEST,
                &manifest(project, recommendation)?,
            )?);
        }
        project.journal.record(&recommendation.run, ACCEPTED, &decision)?;
    }
    recommendation.decision = stored_decision(project, &recommendation.run)?;
    Ok(notes)
}

/// Whether `--chain-fix` was given, the gate said yes, and there is something to fix.
pub fn chains_fix(project: &Project, recommendation: &Recommendation) -> Result<bool> {
    let is_wanted = stored_council(project, &recommendation.run)?.1.proposal.chain_fix;
    Ok(is_wanted
        && recommendation.decision == Some(Decision::Yes)
        && !recommendation.fixes.is_empty())
}

/// The fixes of a recommendation, as the JSON file that `gainsay fix` reads.
pub fn manifest(project: &Project, recommendation: &Recommendation) -> Result<String> {
    let (plan, setup) = stored_council(project, &recommendation.run)?;
    Ok(files::manifest(&setup, recommendation, test_command(project, &plan, recommendation)?))
}

/// The answer that was given at the gate, if there is one.
pub fn stored_decision(project: &Project, run: &str) -> Result<Option<Decision>> {
    Ok(project.journal.effect(run, ACCEPTED)?.or(project.journal.effect(run, DECLINED)?))
}

/// One command for the suites of the files to be fixed or, if no fix has a place, of all files.
fn test_command(
    project: &Project,
    plan: &Plan,
    recommendation: &Recommendation,
) -> Result<Option<String>> {
    let snapshot = plan.snapshot(project)?;
    let mut paths =
        recommendation.fixes.iter().filter_map(|fix| Some(&*fix.place()?.file)).collect_vec();
    if paths.is_empty() {
        paths.extend(snapshot.paths(Side::Head));
    }
    let pairs = suite::choose(&snapshot, &paths, &plan.settings.suites())?;
    Ok(match &pairs.iter().map(SuitePair::shown).collect_vec()[..] {
        [] => None,
        [suite] => Some(suite.command.clone()),
        suites => Some(suites.iter().map(|suite| format!("({})", suite.command)).join(" && ")),
    })
}
