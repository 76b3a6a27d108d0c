//! `person` and `unchecked`: the criteria that no program checks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, ClaimKind, Observed, VerifyContext};
use crate::domain::criterion::{Basis, Showing};
use crate::engine::Flow;

/// Only a person can check it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Person {
    /// What that person has to do.
    #[serde(default)]
    how: String,
}

/// Nothing can check it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unchecked {
    #[serde(default)]
    pub(super) why: String,
}

impl ClaimKind for Person {
    const BASIS: Basis = Basis::Attested;

    async fn run(&self, context: &VerifyContext<'_>, Claim { id, .. }: &Claim) -> Flow<Observed> {
        let (result, output) = if context.request.attested.contains(id) {
            (Showing::Met, "a person has attested it".to_owned())
        } else {
            (Showing::NeedsPerson, format!("only a person can check it; then pass `--attest {id}`"))
        };
        Ok(Observed::new(result, &self.how, output))
    }
}

impl ClaimKind for Unchecked {
    async fn run(&self, _: &VerifyContext<'_>, claim: &Claim) -> Flow<Observed> {
        let result = if claim.is_remark() { Showing::Asserted } else { Showing::Unchecked };
        Ok(Observed::new(result, "", format!("no check was run. {}", self.why)))
    }
}
