//! `gainsay fix`: turns findings into edits, each with a test that shows that it works.
//!
//! Nothing here touches the user's repository. Every attempt is a [`Draft`]: some files laid over
//! the pinned head, for the sandbox to run.

pub mod answers;
mod attempts;
mod blame;
mod cycles;
mod deliver;
mod draft;
mod failing_test;
pub mod manifest;
mod message;
mod question;
mod regression_test;
pub mod report;
mod report_back;
mod request;
mod run_test;
pub mod source;
mod stack;
pub mod start;
mod suite_check;
mod task;
pub mod views;
mod weakening;

use itertools::Itertools;

pub use self::message::commit_message;
pub use self::request::{Defect, FixOptions, FixRequest, FixSource, Only};

use self::draft::Draft;
use self::report::{FixReport, Repair};
use self::stack::{AcceptedFix, FixStack};
use self::suite_check::SuiteCheck;
use self::task::FixTask;
use crate::base::error::{Error, ErrorKind};
use crate::base::prompts::{Prompts, prompts};
use crate::engine::{Engine, Flow, Halt, NoAnswer, NotRun, SandboxFacts, together};
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts!["brief", "edits", "test", "fix", "simplify"];

/// The fixes, not yet delivered.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct PendingFixes {
    pub report: FixReport,
    /// A commit on no branch that holds every fix. It is absent if there is no fix.
    pub commit: Option<String>,
    /// Why that commit must not be applied.
    pub objection: Option<String>,
}

/// What every step of one fix works with.
struct FixContext<'a> {
    engine: &'a Engine,
    request: &'a FixRequest,
    settings: &'a Settings,
    /// What the sandbox offers, or why no code can run.
    sandbox_facts: Result<SandboxFacts, NotRun>,
}

/// Gets a failing test for each defect, then a fix, and then checks the fixes together.
pub async fn make_fixes(
    engine: &Engine,
    request: &FixRequest,
    settings: &Settings,
) -> Flow<PendingFixes> {
    let context =
        FixContext { engine, request, settings, sandbox_facts: engine.sandbox_facts().await? };
    let head = Draft::of_head(&engine.snapshot);
    let started = request.defects.iter().map(|defect| task::start(&context, defect, &head));
    let (tasks, mut fixes): (Vec<_>, Vec<_>) =
        together(started).await?.into_iter().partition_result();
    let check = fix_until_suite_passes(&context, tasks, &mut fixes).await?;

    fixes.sort_by_key(|fix| request.defects.iter().position(|defect| defect.id == fix.id));
    let caused = fixes.iter().flat_map(|fix| fix.caused.clone()).unique().collect();
    let report = FixReport { fixes, caused, ..FixReport::default() };
    Ok(match check {
        Some(check) => check.into_pending(report, engine),
        None => PendingFixes { report, commit: None, objection: None },
    })
}

/// Fixes the tasks, and takes out one fix at a time for as long as the suite has a new failure.
///
/// What became of each task is added to `records`.
async fn fix_until_suite_passes<'a>(
    context: &FixContext<'a>,
    mut tasks: Vec<FixTask<'a>>,
    records: &mut Vec<Repair>,
) -> Flow<Option<SuiteCheck>> {
    let (mut accepted, mut first_failure) = (Vec::new(), None);
    let check = loop {
        records.extend(stack::fix_all(context, std::mem::take(&mut tasks), &mut accepted).await?);
        // With nothing left to apply, the user still gets the patch of all that was tried.
        let Some(last) = accepted.last() else { break first_failure };
        let check = suite_check::run(context, &last.stack).await?;
        if check.caused.is_empty() {
            break Some(check);
        }
        first_failure.get_or_insert(check);
        let (position, record) = blame::breaking_fix(context, &accepted).await?;
        records.push(record);
        for AcceptedFix { task, edits, .. } in accepted.split_off(position).into_iter().skip(1) {
            match stack::replay(context, &FixStack::of(context, &accepted), &task, edits).await? {
                Some(fix) => accepted.push(fix),
                None => tasks.push(task),
            }
        }
    };
    records.extend(accepted.into_iter().map(|fix| fix.task.repair));
    Ok(check)
}

/// A cap or a missing model is not a failed attempt. The run stops there, and can be resumed.
fn stop(no_answer: NoAnswer) -> Halt {
    Error::new(ErrorKind::Incomplete, format!("nothing was applied: {no_answer}")).into()
}
