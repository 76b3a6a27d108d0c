//! `gainsay council`: from a motion, through a debate, to a recommendation.
//!
//! Given the journal, a council is deterministic: messages enter the transcript in the order of
//! the seats, and a member who dropped out stays out.

pub mod answers;
mod ask;
mod brief;
mod citations;
pub mod clerk;
mod context;
mod debate;
mod failures;
pub mod files;
pub mod gate;
pub mod motion;
mod read_motion;
mod recommend;
pub mod recommendation;
pub mod references;
pub mod registry;
pub mod seats;
pub mod start;
mod subject;
mod transcript;
pub mod views;

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

pub use self::transcript::announced_key;

use self::clerk::{Interpretation, RepositoryNames};
use self::context::CouncilContext;
use self::debate::debate;
use self::recommend::recommend;
use self::recommendation::{MotionType, Recommendation};
use self::seats::{Seat, Team};
use crate::base::prompts::{Prompts, prompts};
use crate::domain::change::Change;
use crate::engine::{Engine, Flow};
use crate::settings::Settings;

pub static PROMPTS: Prompts = prompts![
    "clerk",
    "frame",
    "brief",
    "transcript",
    "speak",
    "question",
    "moderate",
    "recommend",
    "verifier",
    "confirm"
];

/// What the user asks of a council. Each field has its flag's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    pub motion: String,
    /// Absent if the type is to be worked out from the motion.
    pub motion_type: Option<MotionType>,
    pub base: Option<String>,
    pub n: usize,
    pub skeptic: bool,
    pub roles: Option<String>,
    pub rounds: NonZeroU32,
    pub model_advocate: Option<String>,
    pub model_critic: Option<String>,
    pub model_arbiter: Option<String>,
    pub model_questioner: Option<String>,
    pub supervised: bool,
    #[serde(default)]
    pub chain_fix: bool,
    pub yes: bool,
    /// Puts a question to the motion's author, if they are there to answer.
    #[serde(skip)]
    pub ask_author: Option<fn(&str) -> Option<String>>,
}

/// A proposal, with all that was decided and read when its council started.
#[derive(Clone, Serialize, Deserialize)]
pub struct CouncilSetup {
    pub proposal: Proposal,
    pub seats: Vec<Seat>,
    pub motion_type: MotionType,
    /// Whether the motion is about a change, and not about the code as it stands.
    pub is_change: bool,
    /// The tracked files that the motion names.
    pub files: Vec<String>,
    pub earlier: Option<EarlierCouncil>,
    pub registry: Vec<registry::Row>,
    pub branch: Option<String>,
    /// `--model` as it was given, for a council on an amended motion.
    pub model: Option<String>,
    /// Present until the clerk has read the motion. Meanwhile no code is pinned.
    #[serde(default)]
    pub unread: Option<PendingSubject>,
    /// How the clerk understood the motion, if a clerk was asked.
    #[serde(default)]
    pub reading: Option<Interpretation>,
    /// Notes on where the members may not be shown the code that was meant.
    #[serde(default)]
    pub limitations: Vec<String>,
}

/// What is needed to ask the clerk about a motion, and then to pin its code.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingSubject {
    pub survey: RepositoryNames,
    /// The user's settings above and below the repository's, whose commit is not known yet.
    pub chosen: Settings,
    pub defaults: Settings,
}

/// The latest recommendation on a motion with the same slug.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct EarlierCouncil {
    pub file: String,
    pub text: String,
}

/// Holds a council. The recommendation is not saved yet.
pub async fn hold(engine: &Engine, setup: &CouncilSetup, change: &Change) -> Flow<Recommendation> {
    let mut cx = CouncilContext::new(engine, setup, change)?;
    let converged = debate(&mut cx).await?;
    recommend(&cx, converged).await
}

impl CouncilSetup {
    pub fn is_code(&self) -> bool {
        self.motion_type == MotionType::Code
    }

    /// Every role that may be asked.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let debaters = self.seats.iter().map(|seat| seat.name.as_str());
        let verifier = self.is_code().then_some(seats::VERIFIER);
        debaters.chain([seats::QUESTIONER, seats::ARBITER]).chain(verifier)
    }

    fn team(&self, team: Team) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| seat.team == team)
    }
}
