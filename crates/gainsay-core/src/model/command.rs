//! Any program as the model: `--agent CMD`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;

use super::tries::{self, TrySocket};
use super::{Call, Model, ModelError, Profile};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::base::process::{Ending, Process, split_command};
use crate::base::secrets::KnownSecrets;
use crate::base::text::decode;

pub const MAX_OUTPUT_BYTES: usize = 16 << 20;

pub struct CommandModel {
    profile: Profile,
    program: Option<PathBuf>,
    args: Vec<String>,
    environment: Environment,
}

impl CommandModel {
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
impl Model for CommandModel {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn setup_error(&self) -> Option<Error> {
        let error = || Error::input(format!("`{}` was not found", self.profile.name));
        let is_there = self.program.as_ref().is_some_and(|program| program.is_file());
        (!is_there).then(|| error().with_hint("check --agent"))
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        let Call { request, run_folder, time, .. } = call;
        let name = &self.profile.name;
        let cannot_start = |why: &dyn std::fmt::Display| {
            ModelError::Unusable(format!("cannot start `{name}`: {why}; check --agent"))
        };
        let program = self.program.as_ref().ok_or_else(|| cannot_start(&"it is not on PATH"))?;
        let trees = run_folder.trees().await?;
        // The command does not say what it spends, so its cost is recorded as unknown.
        let _reservation =
            call.meter.reserve(0.0, 0.0).await.ok_or(ModelError::Capped { began: false })?;
        let socket = TrySocket::open(call, &self.environment);
        let try_program = socket.as_ref().map(TrySocket::script).transpose()?;
        let running = socket.as_ref().map(|_| tries::by_command("\"$GAINSAY_TRY\""));
        let running = running.as_deref();
        let process = Process::new(program, &trees.head)
            .args(&self.args)
            .envs(self.environment.for_agents())
            .env("PWD", &trees.head)
            .env("GAINSAY_ROLE", &request.role)
            .env("GAINSAY_STEP", request.step.to_string())
            .env("GAINSAY_REQUEST", run_folder.request_file(request, &trees, running)?)
            .envs(try_program.map(|path| ("GAINSAY_TRY", path)))
            .input(request.prompt(&trees.access(running)));
        let output = tries::supervise(process, time, socket.as_ref()).await;
        let output = output.map_err(|error| cannot_start(&error))?;

        if let Some(error) = limit_error(name, output.ending, time) {
            return Err(error);
        }
        if output.ending.is_success() {
            return Ok(decode(&output.stdout).into_owned());
        }
        let said = decode(output.error_text());
        Err(ModelError::Failed(format!("`{name}` failed ({}): {}", output.ending, said.trim())))
    }
}

/// The error for a program that was ended at its limit of time or output, if it was.
pub fn limit_error(name: &str, ending: Ending, time: Duration) -> Option<ModelError> {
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
