//! What is to be fixed, and how.

use std::num::NonZeroU32;
use std::path::PathBuf;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::manifest::Council;
use super::report::{Repair, Status};
use crate::base::error::{Error, Result};
use crate::commands::review::checks;
use crate::domain::citation::{Citation, Place};
use crate::domain::finding::{Finding, Severity, Standing, Support};
use crate::domain::judge::Gate;
use crate::domain::proof::Reproduction;
use crate::engine::Builder;

/// Where the findings come from.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FixSource {
    /// A run, or the latest.
    Run(Option<String>),
    Manifest(PathBuf),
}

/// What the user asks of a fix. Each field has its flag's name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FixOptions {
    pub only: Only,
    pub allow_untested: bool,
    pub parallel: bool,
    pub builder: Option<String>,
    pub patch_out: Option<PathBuf>,
    pub push: bool,
    /// How often to fix and review again. It is absent without `--until-clean`.
    pub max_cycles: Option<NonZeroU32>,
}

/// Which findings to fix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Only {
    #[default]
    Standing,
    Proven,
    CrossValidated,
    Undisputed,
    Ids(Vec<String>),
}

/// The options of a fix, and the defects that they chose. It is stored, so that a run can resume.
#[derive(Clone, Serialize, Deserialize)]
pub struct FixRequest {
    pub origin: FixSource,
    /// The id of a run, or the name of a council's recommendation.
    pub source: String,
    pub council: Option<Council>,
    pub options: FixOptions,
    pub builder: Option<Builder>,
    pub defects: Vec<Defect>,
    /// The blocking findings that were not chosen.
    pub passed_over: Vec<String>,
    /// The findings that earlier fixes, on which this one builds, have fixed.
    pub mended_before: Vec<String>,
    /// Whether the reviewed branch or the reviewed working tree was checked out.
    pub is_checked_out: bool,
    /// When the user asked. The commit is applied at most once for each request.
    pub given_at: Timestamp,
}

/// A finding or a council's fix.
#[derive(Clone, Serialize, Deserialize)]
pub struct Defect {
    pub id: String,
    pub title: String,
    pub detail: String,
    pub suggestion: String,
    pub severity: Severity,
    /// Its own place comes first.
    pub citations: Vec<Citation>,
    pub reproduction: Option<Reproduction>,
    pub is_proven: bool,
    /// Whether its reproduction is a test that the project already has.
    pub is_failing_test: bool,
    pub blocks: bool,
}

impl From<&str> for Only {
    fn from(text: &str) -> Self {
        let words = text.split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned);
        match text.trim().to_lowercase().as_str() {
            "proven" => Self::Proven,
            "cross-validated" => Self::CrossValidated,
            "undisputed" => Self::Undisputed,
            _ => Self::Ids(words.collect()),
        }
    }
}

impl Only {
    pub(crate) fn takes(&self, finding: &Finding) -> bool {
        let stands = finding.standing.stands();
        match self {
            Self::Standing => stands,
            Self::Proven => finding.standing == Standing::Proven,
            Self::CrossValidated => stands && finding.support == Support::CrossValidated,
            Self::Undisputed => stands && finding.support != Support::Disputed,
            Self::Ids(_) => self.names(&finding.id),
        }
    }

    pub(crate) fn names(&self, id: &str) -> bool {
        matches!(self, Self::Ids(ids) if ids.iter().any(|named| named.eq_ignore_ascii_case(id)))
    }

    /// Fails if it names a finding that is not there.
    pub(crate) fn check(&self, defects: &[(Defect, bool)]) -> Result<()> {
        let Self::Ids(ids) = self else { return Ok(()) };
        let known = defects.iter().map(|(defect, _)| &defect.id).collect_vec();
        let is_known = |id: &str| known.iter().any(|known| known.eq_ignore_ascii_case(id));
        let unknown = match ids.iter().find(|id| !is_known(id)) {
            Some(id) => id.as_str(),
            None if ids.is_empty() => "",
            None => return Ok(()),
        };
        let known = known.iter().join(", ");
        Err(Error::input(format!("there is no finding `{unknown}`"))
            .with_hint(format!("choose proven, cross-validated, undisputed, or from: {known}")))
    }
}

impl Defect {
    pub fn of(finding: &Finding, gate: Gate) -> Self {
        let cite = |Place { file, line, side, quote, .. }| Citation { file, line, quote, side };
        let places = [&finding.place].into_iter().chain(&finding.caused_by).cloned();
        Self {
            id: finding.id.clone(),
            title: finding.title.clone(),
            detail: finding.detail.clone(),
            suggestion: finding.fix.clone().unwrap_or_default(),
            severity: finding.severity,
            citations: places.filter(|place| !place.file.is_empty()).map(cite).collect(),
            reproduction: finding.reproduction.clone(),
            is_proven: finding.is_proven(),
            is_failing_test: finding.is_proven() && finding.is_reported_by(checks::REPORTER),
            blocks: gate.blocks(finding) || gate.escalates(finding),
        }
    }

    pub fn file(&self) -> &str {
        self.citations.first().map_or("", |citation| &citation.file)
    }

    /// A line such as "F1 P1: the title (shop.py:2)".
    pub fn heading(&self) -> String {
        let place = self.citations.first().map(|Citation { file, line, .. }| match line {
            0 => format!(" ({file})"),
            _ => format!(" ({file}:{line})"),
        });
        format!("{} {}: {}{}", self.id, self.severity, self.title, place.unwrap_or_default())
    }

    pub(super) fn repair(&self, status: Status, reason: String) -> Repair {
        Repair {
            id: self.id.clone(),
            title: self.title.clone(),
            severity: self.severity,
            file: self.file().to_owned(),
            line: self.citations.first().map_or(0, |citation| citation.line),
            status,
            reason,
            test: None,
            attempts: Vec::new(),
            simplified: false,
            diff: String::new(),
            caused: Vec::new(),
        }
    }
}
