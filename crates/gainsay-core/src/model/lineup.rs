//! Which model plays which role.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Model;
use super::command::Command;
use super::host::Host;
use crate::environment::Environment;
use crate::error::{Error, Result};

/// The settings that choose models. A run stores them, so they hold no key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelSettings {
    pub model: Option<String>,
    pub agent: Option<String>,
}

pub struct Lineup {
    /// The settings with every choice made, so that a resumed run gets the same models.
    pub settled: ModelSettings,
    model: Option<Arc<dyn Model>>,
}

impl Lineup {
    /// `folder` is where the user typed the command.
    pub fn choose(
        settings: &ModelSettings,
        folder: &Path,
        environment: &Environment,
    ) -> Result<Self> {
        let model: Option<Arc<dyn Model>> = match (&settings.agent, settings.model.as_deref()) {
            (Some(command), _) => Some(Arc::new(Command::new(command, folder, environment)?)),
            (None, Some("host")) => Some(Arc::new(Host::new())),
            (None, Some("none") | None) => None,
            (None, Some(other)) => {
                return Err(
                    Error::input(format!("`{other}` is not a model")).with_hint("use host or none")
                );
            }
        };
        Ok(Self { settled: settings.clone(), model })
    }

    /// The model for a role, unless the run has none.
    pub fn model_for(&self, _role: &str) -> Option<&dyn Model> {
        self.model.as_deref()
    }

    /// What determines the answers, as part of a run's identity.
    pub fn identity(&self) -> String {
        format!("{:?} {:?}", self.settled.model, self.settled.agent)
    }

    /// One line for the user, before the first call.
    pub fn announcement(&self) -> String {
        self.model
            .as_ref()
            .map_or("no model".to_owned(), |model| format!("model: {}", model.profile().name))
    }
}
