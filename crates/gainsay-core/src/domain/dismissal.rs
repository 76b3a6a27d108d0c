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
    /// For people who read the list. Only the fingerprint is matched.
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub title: String,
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
        }
    }

    pub(crate) fn apply(&self, finding: &mut Finding) {
        let raised = finding.standing.is_open() || finding.standing == Standing::PreExisting;
        let covered =
            finding.fingerprint == self.fingerprint && self.severity.is_at_least(finding.severity);
        if raised && covered {
            finding.rule(Standing::Dismissed, self.reason.clone());
        }
    }
}
