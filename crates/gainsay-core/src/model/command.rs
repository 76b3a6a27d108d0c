//! Any program as the model: `--agent CMD`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;

use super::{Call, Model, ModelError, Profile};
use crate::domain::paths;
use crate::domain::secrets::KnownSecrets;
use crate::domain::text::decode;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::process::{Ending, Limits, Process, split_command};

pub const MAX_OUTPUT_BYTES: usize = 16 << 20;

pub struct Command {
    profile: Profile,
    program: Option<PathBuf>,
    args: Vec<String>,
    environment: Environment,
}

impl Command {
    /// `folder` is where the user typed the command.
    pub fn new(
        command: &str,
        folder: &Path,
        environment: &Environment,
        keys: &KnownSecrets,
    ) -> Result<Self> {
        let (name, args) = split_command(command, "--agent")?;
        let program = environment.program_named(&name, folder);
        let profile = Profile::named(paths::file_name(&keys.hide(&name)));
        Ok(Self { profile, program, args, environment: environment.clone() })
    }
}

#[async_trait]
impl Model for Command {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn obstacle(&self) -> Option<Error> {
        let error = || Error::input(format!("`{}` was not found", self.profile.name));
        let is_there = self.program.as_ref().is_some_and(|program| program.is_file());
        (!is_there).then(|| error().with_hint("check --agent"))
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        let Call { request, workspace, time, .. } = call;
        let name = &self.profile.name;
        let cannot_start = |why: &dyn std::fmt::Display| {
            ModelError::Unusable(format!("cannot start `{name}`: {why}; check --agent"))
        };
        let program = self.program.as_ref().ok_or_else(|| cannot_start(&"it is not on PATH"))?;
        let trees = workspace.trees().await?;
        // It does not say what it spends, so the hold is never settled.
        let _hold = call.meter.hold(0.0, 0.0).await.ok_or(ModelError::Capped { began: false })?;
        let output = Process::new(program, &trees.head)
            .args(&self.args)
            .envs(self.environment.for_agents())
            .env("PWD", &trees.head)
            .env("GAINSAY_ROLE", &request.role)
            .env("GAINSAY_STEP", request.step.to_string())
            .env("GAINSAY_REQUEST", workspace.request_file(request, &trees)?)
            .input(request.prompt(&trees.access()))
            .supervise(Limits { time, output_bytes: MAX_OUTPUT_BYTES })
            .await
            .map_err(|error| cannot_start(&error))?;

        if let Some(error) = passed_a_limit(name, output.ending, time) {
            return Err(error);
        }
        if output.ending.is_success() {
            return Ok(decode(&output.stdout).into_owned());
        }
        let silent = output.stderr.trim_ascii().is_empty();
        let said = decode(if silent { &output.stdout } else { &output.stderr });
        Err(ModelError::Failed(format!("`{name}` failed ({}): {}", output.ending, said.trim())))
    }
}

/// The failure of a program that had to be ended.
pub fn passed_a_limit(name: &str, ending: Ending, time: Duration) -> Option<ModelError> {
    Some(ModelError::Failed(match ending {
        Ending::TimedOut => {
            format!("`{name}` timed out after {} s; raise --timeout", time.as_secs())
        }
        Ending::TooMuchOutput => {
            format!("`{name}` printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)
        }
        _ => return None,
    }))
}
