//! The fix report: what became of each finding, and of the commit.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::domain::finding::Severity;
use crate::domain::judge::Outcome;
use crate::domain::report::{Check, Usage};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FixReport {
    pub format: u32,
    pub run: String,
    /// The run or the manifest that the findings come from.
    pub source: String,
    pub outcome: FixOutcome,
    /// The commit that the work began on.
    pub start: String,
    pub fixes: Vec<Repair>,
    /// The whole suite, compared with before.
    pub checks: Vec<Check>,
    /// What fails with the fixes that were held back, and did not before.
    pub caused: Vec<String>,
    /// What fails with and without them.
    pub pre_existing: Vec<String>,
    pub delivery: Delivery,
    /// With `--until-clean`, each review that followed, and the fixes that followed it.
    pub cycles: Vec<Cycle>,
    /// The cap on those cycles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_cycles: Option<u32>,
    /// The remote that got the last commit.
    pub pushed_to: Option<String>,
    /// The blocking findings that still stand, and why else the work may not be merged.
    pub left: Vec<String>,
    pub limitations: Vec<String>,
    pub usage: Usage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum FixOutcome {
    Fixed,
    #[default]
    NothingToFix,
    /// Something was escalated or not applied, or a blocking finding is left.
    Escalated,
}

/// What became of one finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Repair {
    pub id: String,
    pub title: String,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub status: Status,
    /// What was changed and why or, if nothing was, why not.
    pub reason: String,
    /// Absent if no test could show the defect.
    pub test: Option<TestRecord>,
    pub attempts: Vec<Attempt>,
    /// Whether the simplifying pass was kept.
    pub simplified: bool,
    /// The fix and its test, with secrets masked.
    pub diff: String,
    /// What fails with this fix and did not before, which is why it was held back.
    #[serde(default)]
    pub caused: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Status {
    /// Its test was red before, and is green now.
    Fixed,
    /// It was edited under `--allow-untested`.
    Untested,
    Skipped,
    Escalated,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TestRecord {
    pub command: String,
    /// The files that the test adds or edits.
    pub files: Vec<String>,
    /// Its output before the fix.
    pub red: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// `fixer`, `builder`, or one of the strategies that race.
    pub role: String,
    pub number: u32,
    pub summary: String,
    pub diff: String,
    /// Why it was refused, or what failed. It is absent if the tests passed.
    pub failure: Option<String>,
    pub chosen: bool,
}

/// Where the fixes went.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub state: DeliveryState,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// A commit with the applied result. For edits to the working tree, it is on no branch.
    pub snapshot: Option<String>,
    pub files: Vec<String>,
    /// A file for `git apply`.
    pub patch: Option<PathBuf>,
    /// Why nothing was applied.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DeliveryState {
    #[default]
    NoChange,
    Committed,
    /// The working tree was edited, as uncommitted work was reviewed.
    Edited,
    /// Only the patch was asked for.
    PatchWritten,
    NotApplied,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cycle {
    /// The run that reviewed the fixed code.
    pub review: String,
    pub outcome: Outcome,
    /// What stood in it, a line each.
    pub findings: Vec<String>,
    pub fix: Option<Box<FixReport>>,
}

impl Status {
    pub fn is_mended(self) -> bool {
        matches!(self, Self::Fixed | Self::Untested)
    }
}

impl FixReport {
    /// This report, and those of the later cycles.
    pub(crate) fn rounds(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.cycles.iter().filter_map(|cycle| cycle.fix.as_deref()))
    }

    pub(crate) fn mended(&self) -> impl Iterator<Item = &Repair> {
        self.fixes.iter().filter(|fix| fix.status.is_mended())
    }

    /// The fixes that pass their own tests, and break others.
    pub(crate) fn held_back(&self) -> impl Iterator<Item = &Repair> {
        self.fixes.iter().filter(|fix| !fix.caused.is_empty())
    }

    /// Sets the outcome. If there were later cycles, only the last one can leave work undone.
    pub(crate) fn conclude(&mut self) {
        let last = self.cycles.last().map_or(Some(&*self), |cycle| cycle.fix.as_deref());
        let falls_short = last.is_some_and(|last| {
            last.delivery.state == DeliveryState::NotApplied
                || last.fixes.iter().any(|fix| fix.status == Status::Escalated)
        });
        self.outcome = if falls_short || !self.left.is_empty() {
            FixOutcome::Escalated
        } else if self.mended().next().is_some() {
            FixOutcome::Fixed
        } else {
            FixOutcome::NothingToFix
        };
    }
}
