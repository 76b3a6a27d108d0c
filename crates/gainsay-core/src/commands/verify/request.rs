//! What the user asks of a verification.

use serde::{Deserialize, Serialize};

use super::claims::Claims;

/// What is to be verified, and on which terms.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct VerifyRequest {
    pub ticket: Option<String>,
    /// What the builder says.
    pub report: Option<String>,
    /// If claims are given, no model is asked to write any.
    pub claims: Option<Claims>,
    /// The commit that the builder named.
    pub sha: Option<String>,
    /// The ids of the criteria that a person has checked.
    pub attested: Vec<String>,
    /// Each is `HOST` or `HOST:PORT`.
    pub allowed_hosts: Vec<String>,
    pub built_by: Option<String>,
    pub allow_same_vendor: bool,
    pub duel: bool,
    pub orchestrated: bool,
    /// A file to write the claims to, in place of checking them.
    pub emit_claims: Option<std::path::PathBuf>,
}

impl VerifyRequest {
    pub(crate) fn needs_a_model(&self) -> bool {
        let mut given = self.claims.iter().flat_map(|claims| &claims.claims);
        self.duel || self.needs_drafting() || given.any(|claim| claim.check.is_judgement())
    }

    /// Whether a model has to write the claims.
    pub(super) fn needs_drafting(&self) -> bool {
        self.claims.is_none() && (self.ticket.is_some() || self.report.is_some())
    }
}
