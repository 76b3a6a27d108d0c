//! `gainsay fix`: from findings to files that are shown to mend them.
//!
//! Nothing here touches the user's repository. Every attempt is a [`Draft`]: some files laid over
//! the pinned head, for the sandbox to run.

pub mod answers;
mod brief;
mod draft;
mod green;
pub mod manifest;
mod message;
mod order;
mod red;
mod test;
mod weakening;

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

pub use self::message::commit_message;
pub use self::order::{Defect, FixOptions, FixSource, Only, Order};

use self::draft::Draft;
use self::green::Cure;
use self::red::Red;
use self::test::Test;
use crate::checks::{self, CheckSettings};
use crate::domain::fix::{FixReport, Repair, Status};
use crate::engine::{Conditions, Engine, Flow, Halt, Silence, together};
use crate::error::{Error, ErrorKind};
use crate::prompts::{Prompts, prompts};
use crate::repo::{Pinned, Snapshot};
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts!["brief", "edits", "test", "fix", "simplify"];

/// The fixes, not yet delivered.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Work {
    pub report: FixReport,
    /// A commit on no branch with all that was mended, if anything was.
    pub commit: Option<String>,
    /// Why it must not be applied.
    pub objection: Option<String>,
}

/// What every step of one fix works with.
struct Workshop<'a> {
    engine: &'a Engine,
    order: &'a Order,
    settings: &'a Settings,
    /// What code finds when it runs, or why none does.
    conditions: Result<Conditions, String>,
}

/// One defect on its way.
struct Case<'a> {
    defect: &'a Defect,
    /// Absent if no test can show it.
    test: Option<Test>,
    repair: Repair,
}

/// The fixes that have been accepted so far.
struct Mended<'a> {
    draft: Draft<'a>,
    /// The test of each, with the files that its fix edits.
    tests: Vec<(Test, BTreeSet<String>)>,
}

pub async fn mend(engine: &Engine, order: &Order, settings: &Settings) -> Flow<Work> {
    let workshop = Workshop { engine, order, settings, conditions: engine.conditions().await? };
    let mut mended = Mended { draft: Draft::of_head(&engine.snapshot), tests: Vec::new() };
    let opened = together(order.defects.iter().map(|it| workshop.open(it, &mended.draft))).await?;
    let (mut queue, mut fixes): (Vec<_>, Vec<_>) = opened.into_iter().partition_result();

    while !queue.is_empty() {
        // Defects of one file take turns.
        let mut files = HashSet::new();
        let (wave, later): (Vec<_>, Vec<_>) =
            queue.into_iter().partition(|case| files.insert(case.defect.file()));
        let cured = together(wave.into_iter().map(|case| workshop.cure(case, &mended))).await?;
        queue = Vec::new();
        let mut is_first = true;
        for (case, cure) in cured {
            let Some(cure) = cure else {
                fixes.push(case.repair);
                continue;
            };
            match workshop.join(&mut mended, &case, cure, std::mem::take(&mut is_first)).await? {
                Some(repair) => fixes.push(repair),
                None => queue.push(case),
            }
        }
        queue.extend(later);
    }
    fixes.sort_by_key(|fix| order.defects.iter().position(|defect| defect.id == fix.id));
    workshop.inspect(mended, fixes).await
}

impl<'a> Workshop<'a> {
    /// Takes a defect as far as its red test, or says why it is skipped.
    async fn open(&self, defect: &'a Defect, draft: &Draft<'_>) -> Flow<Result<Case<'a>, Repair>> {
        let skipped = |why| Ok(Err(defect.repair(Status::Skipped, why)));
        if let Some(why) = self.staleness(defect)? {
            return skipped(format!("stale: {why}"));
        }
        let test = match self.red(defect, draft).await? {
            Red::Fails(test) => Some(*test),
            Red::Passes(why) => return skipped(why),
            Red::NoTest(_) if self.order.options.allow_untested => None,
            Red::NoTest(why) => {
                return skipped(format!("{why} (--allow-untested fixes it anyway)"));
            }
        };
        Ok(Ok(Case { defect, test, repair: defect.repair(Status::Escalated, String::new()) }))
    }

    /// Adds a cure to the others, unless it was made for code that they have changed since.
    async fn join(
        &self,
        mended: &mut Mended<'a>,
        case: &Case<'a>,
        cure: Cure<'a>,
        is_first: bool,
    ) -> Flow<Option<Repair>> {
        let (draft, test) = if is_first {
            (cure.draft, cure.test)
        } else {
            let Ok((start, test)) = Test::lay(case.test.as_ref(), &mended.draft)? else {
                return Ok(None);
            };
            match self.try_out(&start, test.as_ref(), &cure.alterations, mended).await? {
                (Some(draft), None) => (draft, test),
                _ => return Ok(None),
            }
        };
        let diff = draft.diff_since(&mended.draft)?;
        let repair = Repair { diff, test: test.as_ref().map(Test::record), ..case.repair.clone() };
        let edited = cure.alterations.iter().map(|it| it.path().to_owned()).collect();
        mended.tests.extend(test.map(|test| (test, edited)));
        mended.draft = draft;
        Ok(Some(repair))
    }

    /// Runs every new test and the whole suite on all the fixes together.
    async fn inspect(&self, mended: Mended<'_>, fixes: Vec<Repair>) -> Flow<Work> {
        let Self { engine, settings, .. } = self;
        let Mended { draft, tests } = mended;
        let mut report = FixReport { fixes, ..FixReport::default() };
        if draft.files.is_empty() {
            return Ok(Work { report, commit: None, objection: None });
        }
        let (repository, start) = (&engine.snapshot.repository, &engine.snapshot.pinned);
        let commit = engine.snapshot.with_files(&draft.files)?;
        let (base, base_tree) = (start.head.clone(), start.head_tree.clone());
        let pinned =
            Pinned { base, base_tree, scope: None, ..repository.moved_to(start, &commit)? };
        let snapshot = Snapshot::open(repository.clone(), pinned)?;
        let change = snapshot.change(&Default::default())?;
        let wanted = CheckSettings { run_suite: true, ..settings.checks(true) };
        let aftermath =
            checks::after_edits(engine, &snapshot, &change, &draft.files, &wanted).await?;

        report.caused = aftermath.caused;
        for (test, _) in &tests {
            let failure = self.failure_of(test, &draft).await?;
            report.caused.extend(failure.map(|_| test.command.clone()));
        }
        let objection = match report.caused.is_empty() {
            true => aftermath.checked.gaps.into_iter().next(),
            false => Some("the fixes cause a new failure".to_owned()),
        };
        report.pre_existing = aftermath.pre_existing;
        report.checks = aftermath.checked.checks;
        report.limitations = aftermath.checked.limitations;
        report.limitations.extend(tests.iter().filter_map(|(test, _)| test.shortcoming.clone()));
        report.limitations.extend(engine.caveats());
        report.delivery.files = draft.files.into_keys().collect();
        Ok(Work { report, commit: Some(commit), objection })
    }
}

/// A cap or a missing model is no failed attempt. The run stops there, and can be resumed.
fn stop(silence: Silence) -> Halt {
    Error::new(ErrorKind::Incomplete, format!("nothing was applied: {silence}")).into()
}
