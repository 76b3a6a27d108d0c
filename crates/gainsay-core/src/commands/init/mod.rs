//! `gainsay init`: finds out how a project is built and tested, tries that, and writes it down.
//!
//! It tries what it detects, then adds the servers that the failures ask for, and last asks a model.

mod file;
mod propose;
mod services;
pub mod start;
pub mod trial;
pub mod views;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::propose::Proposal;
use self::services::Servers;
use self::trial::Trial;
use crate::base::digest;
use crate::engine::project::Project;
use crate::engine::{Engine, Flow, NoAnswer};
use crate::settings::{Commands, Settings};

/// A database asks for its server, then for a user, and then for itself.
const MOST_SERVER_TRIALS: usize = 5;
const MOST_PROPOSALS: u32 = 3;

/// What `gainsay init` found out.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Setup {
    pub run: String,
    /// The best of all that was tried.
    pub trial: Trial,
    /// Whether a model proposed those settings.
    pub is_proposed: bool,
    /// Why no model could help, if one was needed.
    pub no_proposal: Option<String>,
    /// The settings file and its text, unless it needed no change.
    pub written: Option<(PathBuf, String)>,
}

struct Search<'a> {
    engine: &'a Engine,
    project: &'a Project,
    /// What is not searched for, such as the sandbox and the time limit.
    settings: &'a Settings,
    trials: Vec<Trial>,
}

impl Setup {
    pub fn works(&self) -> bool {
        self.trial.works()
    }
}

/// Tries settings until some work, starting from those that are in force.
async fn search(engine: &Engine, project: &Project, settings: &Settings) -> Flow<Setup> {
    let mut search = Search { engine, project, settings, trials: Vec::new() };
    let first = trial::with_detected(&engine.snapshot, settings.commands());
    let mut works = search.try_with_servers(first).await?;

    let (detected, mut no_proposal) = (search.trials.len(), None);
    for round in 1..=MOST_PROPOSALS {
        if works || search.trials.iter().all(|trial| trial.no_sandbox) {
            break;
        }
        match propose::ask(engine, &search.trials, round).await? {
            Ok(Proposal { commands: Some(commands), .. }) => {
                works = search.try_with_servers(commands).await?;
            }
            Ok(Proposal { reason, .. }) => {
                no_proposal = Some(format!("the model found no way: {reason}"))
            }
            Err(NoAnswer::NoModel) => {
                no_proposal = Some(
                    "a model can propose settings; `gainsay doctor` shows which are at hand"
                        .to_owned(),
                );
            }
            Err(why) => no_proposal = Some(format!("the model gave no answer: {why}")),
        }
        if no_proposal.is_some() {
            break;
        }
    }

    // A proposal has to do better than what was detected. Among equals, the latest got furthest.
    let rank =
        |(number, trial): &(usize, Trial)| (trial.works(), trial.passed(), *number < detected);
    let best = search.trials.into_iter().enumerate().max_by_key(rank);
    let (number, trial) = best.expect("there is always a first trial");
    Ok(Setup {
        run: engine.run.clone(),
        trial,
        is_proposed: number >= detected,
        no_proposal,
        written: None,
    })
}

impl Search<'_> {
    /// Returns whether it works in the end.
    async fn try_with_servers(&mut self, commands: Commands) -> Flow<bool> {
        let mut servers = Servers::default();
        for _ in 0..MOST_SERVER_TRIALS {
            let mut commands = commands.clone();
            let has_own = !commands.services.is_empty();
            commands.services.extend(servers.services());
            let trial = self.trial(commands).await?;
            let learns = !has_own && trial.outputs().fold(false, |any, it| servers.learn(it) | any);
            if !learns {
                return Ok(trial.works());
            }
        }
        Ok(self.trials.last().is_some_and(Trial::works))
    }

    /// A run that waits for its host comes by here again, and must find the same results.
    async fn trial(&mut self, commands: Commands) -> Flow<&Trial> {
        let key = format!("trial-{}", &digest([format!("{commands:?}")])[..24]);
        let trial = match self.engine.recall(&key)? {
            Some(trial) => trial,
            None => {
                let settings = self.settings.clone().with_commands(commands);
                let (snapshot, observer) = (&self.engine.snapshot, self.engine.observer());
                let trial = trial::run(self.project, snapshot, &settings, observer).await?;
                self.engine.remember(&key, &trial)?;
                trial
            }
        };
        self.trials.push(trial);
        Ok(self.trials.last().expect("it was just added"))
    }
}
