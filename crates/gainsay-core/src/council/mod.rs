//! `gainsay council`: from a motion, through a debate, to a recommendation.
//!
//! Given the journal, it is deterministic: messages enter the transcript in the order of the seats,
//! and a member who dropped out stays out.

pub mod answers;
mod attendance;
mod brief;
mod debate;
pub mod motion;
pub mod registry;
mod ruling;
pub mod seats;
mod verification;

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use self::answers::Speech;
use self::attendance::Attendance;
use self::brief::Brief;
use self::seats::{Bench, Seat};
use crate::domain::change::Change;
use crate::domain::council::{Message, MotionType, Recommendation};
use crate::engine::{Engine, Flow};
use crate::prompts::{Prompts, prompts};

pub static PROMPTS: Prompts = prompts![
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
    /// Absent if the motion's words are to tell.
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
}

/// A proposal, with all that was settled and read when its council was convened.
#[derive(Clone, Serialize, Deserialize)]
pub struct Agenda {
    pub proposal: Proposal,
    pub seats: Vec<Seat>,
    pub motion_type: MotionType,
    /// Whether the motion is about a change, and not about the code as it stands.
    pub is_change: bool,
    /// The tracked files that the motion names.
    pub files: Vec<String>,
    pub earlier: Option<Earlier>,
    pub registry: Vec<registry::Row>,
    pub branch: Option<String>,
    /// `--model` as it was given, for a council on an amended motion.
    pub model: Option<String>,
}

/// The latest recommendation on a motion with the same slug.
#[derive(Clone, Serialize, Deserialize)]
pub struct Earlier {
    pub file: String,
    pub text: String,
}

/// What every step of one council works with.
struct Sitting<'a> {
    engine: &'a Engine,
    agenda: &'a Agenda,
    brief: Brief,
    transcript: Vec<Message>,
    /// What each critic made of the code before hearing anyone.
    notes: BTreeMap<String, Speech>,
    round: u32,
    converged: bool,
    attendance: Mutex<Attendance>,
}

/// Holds a council. The recommendation is not saved yet.
pub async fn hold(engine: &Engine, agenda: &Agenda, change: &Change) -> Flow<Recommendation> {
    let mut sitting = Sitting {
        brief: Brief::write(engine, agenda, change)?,
        engine,
        agenda,
        transcript: Vec::new(),
        notes: BTreeMap::new(),
        round: 0,
        converged: false,
        attendance: Mutex::default(),
    };
    sitting.debate().await?;
    sitting.recommend().await
}

impl Proposal {
    /// Whether the motion says too little to argue about.
    pub fn is_unclear(&self) -> bool {
        motion::is_unclear(&self.motion)
    }
}

impl Agenda {
    pub fn is_code(&self) -> bool {
        self.motion_type == MotionType::Code
    }

    /// Every role that may be asked.
    pub fn roles(&self) -> impl Iterator<Item = &str> {
        let debaters = self.seats.iter().map(|seat| seat.name.as_str());
        let verifier = self.is_code().then_some(seats::VERIFIER);
        debaters.chain([seats::QUESTIONER, seats::ARBITER]).chain(verifier)
    }

    fn bench(&self, bench: Bench) -> impl Iterator<Item = &Seat> {
        self.seats.iter().filter(move |seat| seat.bench == bench)
    }
}
