//! Runs every new test and the whole suite on some fixes together.

use super::report::FixReport;
use super::stack::FixStack;
use super::{FixContext, PendingFixes, run_test};
use crate::commands::review::checks;
use crate::commands::review::checks::Checked;
use crate::engine::{Engine, Flow};
use crate::git::Pinned;
use crate::snapshot::Snapshot;

/// The results of every new test and of the whole suite, with some fixes.
pub struct SuiteCheck {
    /// What fails only with the fixes.
    pub caused: Vec<String>,
    pre_existing: Vec<String>,
    checked: Checked,
    /// A commit with the fixes, on no branch.
    commit: String,
    files: Vec<String>,
}

pub(super) async fn run(context: &FixContext<'_>, stack: &FixStack<'_>) -> Flow<SuiteCheck> {
    let FixContext { engine, settings, .. } = context;
    let FixStack { draft, tests } = stack;
    let (repository, start) = (&engine.snapshot.repository, &engine.snapshot.pinned);
    let commit = engine.snapshot.with_files(&draft.files)?;
    let (base, base_tree) = (start.head.clone(), start.head_tree.clone());
    let pinned = Pinned { base, base_tree, scope: None, ..repository.moved_to(start, &commit)? };
    let snapshot = Snapshot::open(repository.clone(), pinned)?;
    let change = snapshot.change(&Default::default())?;
    let wanted = checks::CheckSettings::new(settings, false);
    let changes = checks::after_edits(engine, &snapshot, &change, &draft.files, &wanted).await?;

    let (mut caused, mut checked) = (changes.caused, changes.checked);
    for (test, _) in tests {
        if run_test::failure_of(context, test, draft).await?.is_some() {
            caused.push(test.command.clone());
        }
        checked.limitations.extend(test.shortcoming.clone());
    }
    let files = draft.files.keys().cloned().collect();
    Ok(SuiteCheck { caused, pre_existing: changes.pre_existing, checked, commit, files })
}

impl SuiteCheck {
    pub fn into_pending(self, mut report: FixReport, engine: &Engine) -> PendingFixes {
        let Self { caused, pre_existing, checked, commit, files } = self;
        let objection = if caused.is_empty() {
            checked.gaps.into_iter().next()
        } else {
            Some("the fixes cause a new failure".to_owned())
        };
        report.pre_existing = pre_existing;
        report.checks = checked.checks;
        report.limitations = checked.limitations.into_iter().chain(engine.caveats()).collect();
        report.delivery.files = files;
        PendingFixes { report, commit: Some(commit), objection }
    }
}
