//! `pr-state`. It takes a number and no address, so that no ticket chooses which host is asked.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, ClaimKind, Observed, VerifyContext};
use crate::domain::criterion::Showing;
use crate::domain::pull_request::State;
use crate::engine::Flow;
use crate::forge::{Connection, Reference};

/// A pull request of this repository is in this state, and holds the commit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PrState {
    number: u64,
    state: State,
}

impl ClaimKind for PrState {
    async fn run(&self, context: &VerifyContext<'_>, _: &Claim) -> Flow<Observed> {
        let snapshot = &context.engine.snapshot;
        let command = format!("ask the forge for pull request {}", self.number);
        let ask = async {
            let reference = match &snapshot.pinned.pull_request {
                Some(own) if own.number == self.number => Reference::pull_request(&own.address)?,
                _ => Reference::Number(self.number),
            };
            let remotes = snapshot.repository.remotes()?;
            Connection::open(&reference, &remotes, context.environment).await?.pull_request().await
        };
        let pull = match ask.await {
            Ok(pull) => pull,
            Err(error) => return Ok(Observed::new(Showing::Blocked, command, error.to_string())),
        };
        // A merge may have rewritten its commits, and the tip may be the branch that it went into.
        let is_this_work = pull.head == snapshot.pinned.head || pull.state == State::Merged;
        let which = if pull.head == snapshot.pinned.head { "this" } else { "another" };
        let output = format!(
            "{} is {}, at {which} commit, {:.12}; expected {}",
            pull.address, pull.state, pull.head, self.state
        );
        Ok(Observed::met_if(pull.state == self.state && is_this_work, command, output))
    }
}
