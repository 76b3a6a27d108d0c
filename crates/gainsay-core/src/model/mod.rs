//! Calls models through one trait: agent programs, HTTP APIs, the user's own command, and the host.

pub mod answer;
mod api;
mod backend;
mod chosen_models;
mod command;
mod context_size;
mod cost;
mod detect;
#[cfg(test)]
pub mod fake;
mod host;
mod keys;
mod meter;
mod program;
mod provider_error;
mod request;
mod run_folder;
mod strict;
mod tree_cache;
mod tree_sync;
mod trees;
pub mod tries;
mod vendor;

use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use backend::back_end_names;
pub use chosen_models::ChosenModels;
pub use command::MAX_OUTPUT_BYTES;
pub use cost::{Spent, USUAL_ANSWER_TOKENS, expected_tokens};
pub use detect::{Availability, detect_backends};
pub use meter::Meter;
pub use request::{FindingRef, Request, Step};
pub use run_folder::RunFolder;
pub use tree_cache::TreeCache;
pub use vendor::{prefer_other_vendor, vendor};

use crate::base::error::{Error, ErrorKind, Result};
use crate::settings::Price;

/// One model of one back end.
#[async_trait]
pub trait Model: Send + Sync {
    fn profile(&self) -> &Profile;

    /// A problem that would make every call fail, if one can be found without making a call.
    fn setup_error(&self) -> Option<Error> {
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
    pub run_folder: &'a RunFolder,
    /// With it, the model may run code.
    pub tries: Option<&'a tries::TryTool>,
    pub time: Duration,
    /// A back end reserves money here before it spends any.
    pub meter: &'a Meter,
    /// Whether a text holds an answer of the kind that was asked for.
    pub is_answer: fn(&str) -> bool,
    /// A back end calls this once the provider has cached the shared part of the prompt.
    pub prefix_cached: &'a (dyn Fn() + Sync),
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
    /// gainsay sends each request itself, so a cap can be kept if the price is known.
    EachRequest,
    /// The back end reports its tokens when a call is over.
    TokensAfterCall,
    /// The back end reports its cost when a call is over.
    CostAfterCall,
    /// The back end reports nothing.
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

/// Why a call returned no text.
#[derive(Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum ModelError {
    /// The host has been given this request file, and has yet to answer.
    Pending(std::path::PathBuf),
    /// This call failed, but another may succeed.
    Failed(String),
    /// No call can succeed until the user acts: a missing program, no login, no credit.
    Unusable(String),
    /// Going on could pass `--max-cost`. Unless the call `began`, nothing was sent.
    Capped { began: bool },
    /// gainsay itself failed, as on a full disk. This ends the run.
    Fatal(Error),
}

/// Waits for programs and servers from code that is not async, on whatever thread that runs.
fn wait_for<T: Send>(work: impl Future<Output = Result<T>> + Send) -> Result<T> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| Error::new(ErrorKind::Io, error))?.block_on(work)
    };
    std::thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}
