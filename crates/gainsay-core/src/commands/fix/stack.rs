//! Stacks fixes on one another, so that each passes its test on top of those before it.

use std::collections::{BTreeSet, HashSet};

use super::FixContext;
use super::attempts::{self, EditOutcome, PassingFix};
use super::draft::{Draft, FileEdit};
use super::regression_test::{self, RegressionTest};
use super::report::Repair;
use super::task::FixTask;
use crate::base::error::Result;
use crate::engine::{Flow, together};

/// The head with some accepted fixes and their tests.
#[derive(Clone)]
pub struct FixStack<'a> {
    pub draft: Draft<'a>,
    /// The test of each fix, with the files that the fix edits.
    pub tests: Vec<(RegressionTest, BTreeSet<String>)>,
}

/// A fix that passes its test on top of those that were accepted before it.
#[derive(Clone)]
pub struct AcceptedFix<'a> {
    pub task: FixTask<'a>,
    pub edits: Vec<FileEdit>,
    /// This fix and all before it.
    pub stack: FixStack<'a>,
}

impl<'a> FixStack<'a> {
    pub(super) fn of(context: &FixContext<'a>, accepted: &[AcceptedFix<'a>]) -> Self {
        match accepted.last() {
            Some(last) => last.stack.clone(),
            None => Self { draft: Draft::of_head(&context.engine.snapshot), tests: Vec::new() },
        }
    }

    /// Accepts a fix that was made on top of this stack.
    fn accept(&self, mut task: FixTask<'a>, fix: PassingFix<'a>) -> Result<AcceptedFix<'a>> {
        let PassingFix { edits, draft, test } = fix;
        task.repair.diff = draft.diff_since(&self.draft)?;
        task.repair.test = test.as_ref().map(RegressionTest::record);
        let edited = edits.iter().map(|edit| edit.path().to_owned()).collect();
        let mut tests = self.tests.clone();
        tests.extend(test.map(|test| (test, edited)));
        Ok(AcceptedFix { task, edits, stack: Self { draft, tests } })
    }
}

/// Fixes the tasks on top of the accepted fixes, and returns the records of those that fail.
pub(super) async fn fix_all<'a>(
    context: &FixContext<'a>,
    mut queue: Vec<FixTask<'a>>,
    accepted: &mut Vec<AcceptedFix<'a>>,
) -> Flow<Vec<Repair>> {
    let mut unfixed = Vec::new();
    while !queue.is_empty() {
        // Defects in one file are fixed one after another.
        let mut files = HashSet::new();
        let (batch, later): (Vec<_>, Vec<_>) =
            queue.into_iter().partition(|task| files.insert(task.defect.file()));
        let (start, accepted_before) = (FixStack::of(context, accepted), accepted.len());
        let fixing = batch.into_iter().map(|task| attempts::fix(context, task, &start));
        queue = Vec::new();
        for (task, fix) in together(fixing).await? {
            match fix {
                None => unfixed.push(task.repair),
                Some(fix) if accepted.len() == accepted_before => {
                    accepted.push(start.accept(task, fix)?);
                }
                Some(fix) => {
                    let stack = FixStack::of(context, accepted);
                    match replay(context, &stack, &task, fix.edits).await? {
                        Some(fix) => accepted.push(fix),
                        None => queue.push(task),
                    }
                }
            }
        }
        queue.extend(later);
    }
    Ok(unfixed)
}

/// Moves a fix onto another stack than it was made for, if it applies there and passes its test.
pub(super) async fn replay<'a>(
    context: &FixContext<'a>,
    stack: &FixStack<'a>,
    task: &FixTask<'a>,
    edits: Vec<FileEdit>,
) -> Flow<Option<AcceptedFix<'a>>> {
    let Ok((start, test)) = regression_test::add(task.test.as_ref(), &stack.draft)? else {
        return Ok(None);
    };
    match attempts::try_edits(context, &start, test.as_ref(), &edits, stack).await? {
        EditOutcome::Passed(draft) => {
            Ok(Some(stack.accept(task.clone(), PassingFix { edits, draft, test })?))
        }
        EditOutcome::Failed { .. } => Ok(None),
    }
}
