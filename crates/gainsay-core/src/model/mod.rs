//! The ways to a model, behind one trait.

pub mod answer;
mod command;
mod host;
mod lineup;
mod request;
mod workspace;

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use lineup::{Lineup, ModelSettings};
pub use request::{Request, Step, Topic};
pub use workspace::Workspace;

use crate::error::Error;

#[async_trait]
pub trait Model: Send + Sync {
    fn profile(&self) -> &Profile;

    /// Makes one call. The engine keeps the journal, and sends a bad answer back.
    async fn ask(
        &self,
        request: &Request,
        workspace: &Workspace,
        time: Duration,
    ) -> Result<Response, ModelError>;
}

/// What is known of a model before it is called.
#[derive(Clone, Debug)]
pub struct Profile {
    /// Its name in reports. It holds no secret.
    pub name: String,
    /// How much of a change fits one prompt, with room left for the rules, the tools and the answer.
    pub packet_bytes: usize,
    /// Whether a call only hands the request over, as to the host.
    pub answers_later: bool,
}

impl Profile {
    /// The packet size for a model with room to spare. Readers miss more in larger ones.
    pub const FULL_PACKET: usize = 250_000;

    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), packet_bytes: Self::FULL_PACKET, answers_later: false }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Response {
    pub text: String,
    pub spent: Spent,
}

/// What one call cost, as far as the back end says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// With the cached ones.
    pub input_tokens: Option<u64>,
    pub cached_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug)]
pub enum ModelError {
    /// The host has been given this request file, and has yet to answer.
    Pending(std::path::PathBuf),
    /// This call failed, and another may not.
    Failed(String),
    /// No call can succeed until the user acts: a missing program, no login, no credit.
    Unusable(String),
    /// The fault is ours, such as a full disk, and ends the run.
    Fatal(Error),
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
