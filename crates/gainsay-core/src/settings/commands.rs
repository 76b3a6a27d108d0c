//! The settings that say how a project is built and tested.

use std::num::NonZeroU64;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Service, Settings, TestRule};
use crate::base::lenient;

/// What `gainsay init` searches for. All of it runs in the sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Commands {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_command: Option<String>,
    /// In seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_timeout: Option<NonZeroU64>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::or_default")]
    pub tests: Vec<TestRule>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "lenient::or_default")]
    pub services: Vec<Service>,
}

impl Settings {
    pub(crate) fn commands(&self) -> Commands {
        let Self {
            setup_command, build_command, test_command, test_timeout, tests, services, ..
        } = self.clone();
        Commands { setup_command, build_command, test_command, test_timeout, tests, services }
    }

    /// These settings with other commands. The time limit stays if they have none.
    pub(crate) fn with_commands(self, commands: Commands) -> Self {
        let Commands { setup_command, build_command, test_command, test_timeout, tests, services } =
            commands;
        let test_timeout = test_timeout.or(self.test_timeout);
        Self { setup_command, build_command, test_command, test_timeout, tests, services, ..self }
    }
}
