//! A person's decision that a finding is not to be raised again.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Severity, Standing};

/// Where the dismissals that count for everyone are kept, in the repository.
pub const SHARED_FILE: &str = ".gainsay/dismissed.toml";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dismissal {
    pub fingerprint: String,
    /// The finding comes back if it is ever rated worse than this.
    pub severity: Severity,
    pub reason: String,
    /// For people who read the list.
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub title: String,
    /// The function or type that the finding was in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub definition: Option<String>,
}

/// The contents of [`SHARED_FILE`].
#[derive(Default, Serialize, Deserialize)]
pub struct SharedDismissals {
    #[serde(default)]
    pub dismissed: Vec<Dismissal>,
}

impl Dismissal {
    pub(crate) fn of(finding: &Finding, reason: &str) -> Self {
        Self {
            fingerprint: finding.fingerprint.clone(),
            severity: finding.severity,
            reason: reason.to_owned(),
            file: finding.place.file.clone(),
            title: finding.title.clone(),
            definition: finding.definition.clone(),
        }
    }

    pub(crate) fn apply(&self, finding: &mut Finding) {
        let raised = finding.standing.is_open() || finding.standing == Standing::PreExisting;
        // Format 1 knew a failing test by its place, and so only the title tells which was meant.
        let is_of_format_1 = finding.failing.as_ref().is_some_and(|failing| {
            failing.place_fingerprint == self.fingerprint
                && (self.title.is_empty() || self.title == finding.title)
        });
        let is_meant = finding.fingerprint == self.fingerprint || is_of_format_1;
        if raised && is_meant && self.severity.is_at_least(finding.severity) {
            finding.rule(Standing::Dismissed, self.reason.clone());
        }
    }
}
