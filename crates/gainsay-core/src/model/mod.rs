//! The ways to a model, behind one trait.

pub mod answer;
mod api;
mod backend;
mod command;
mod cost;
mod detect;
mod fault;
mod host;
mod keys;
mod lineup;
mod meter;
mod mirror;
mod program;
mod request;
mod settings;
mod spares;
mod strict;
mod trees;
mod vendor;
mod workspace;

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use backend::{back_end_names, label};
pub use command::MAX_OUTPUT_BYTES;
pub use cost::{Dollars, Price, Spent, USUAL_ANSWER_TOKENS, expected_tokens};
pub use detect::{Presence, survey};
pub use lineup::Lineup;
pub use meter::Meter;
pub use request::{Request, Step, Topic};
pub use settings::{ModelSettings, Tier};
pub use spares::Spares;
pub use vendor::{unrelated_to, vendor};
pub use workspace::Workspace;

use crate::error::{Error, ErrorKind, Result};

#[async_trait]
pub trait Model: Send + Sync {
    fn profile(&self) -> &Profile;

    /// What is certain to make every call fail, if that can be told without one.
    fn obstacle(&self) -> Option<Error> {
        None
    }

    /// Makes one call, and returns what the model wrote. The engine keeps the journal, and sends a
    /// bad answer back.
    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError>;
}

/// One question, with all that a back end needs to ask it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub request: &'a Request,
    pub workspace: &'a Workspace,
    pub time: Duration,
    /// Nothing is spent without a hold on it.
    pub meter: &'a Meter,
    /// Whether a text holds an answer of the kind that was asked for.
    pub is_answer: fn(&str) -> bool,
    /// To be called once the provider has the shared part of the prompt in its cache.
    pub warmed: &'a (dyn Fn() + Sync),
    /// Notes, for the report, what the model has to do without.
    pub warn: &'a (dyn Fn(String) + Sync),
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
    /// Whether a prompt costs less when an earlier one began with the same text.
    pub caches_prefix: bool,
    pub price: Option<Price>,
    pub metering: Metering,
}

/// How closely a back end's spending can be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Metering {
    /// Each request is ours to send or not, so a price is all that a cap needs.
    EachRequest,
    /// It tells its tokens when a call is over.
    TokensAfterCall,
    /// It tells its cost when a call is over.
    CostAfterCall,
    None,
}

impl Profile {
    /// The packet size for a model with room to spare. Readers miss more in larger ones.
    pub const FULL_PACKET: usize = 250_000;

    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            packet_bytes: Self::FULL_PACKET,
            answers_later: false,
            caches_prefix: false,
            price: None,
            metering: Metering::None,
        }
    }
}

/// An answer as the journal keeps it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Response {
    pub text: String,
    /// What the model had to do without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
}

#[derive(Debug)]
pub enum ModelError {
    /// The host has been given this request file, and has yet to answer.
    Pending(std::path::PathBuf),
    /// This call failed, and another may not.
    Failed(String),
    /// No call can succeed until the user acts: a missing program, no login, no credit.
    Unusable(String),
    /// Going on could pass `--max-cost`. Unless the call `began`, nothing was sent.
    Capped { began: bool },
    /// The fault is ours, such as a full disk, and ends the run.
    Fatal(Error),
}

/// Waits for programs and servers from code that is not async, on whatever thread that runs.
fn wait_for<T: Send>(work: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| Error::new(ErrorKind::Io, error))?.block_on(work)
    };
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|it| std::panic::resume_unwind(it))
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
