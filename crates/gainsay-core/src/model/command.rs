//! Any program as the model: `--agent CMD`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;

use super::{Model, ModelError, Profile, Request, Response, Workspace};
use crate::domain::paths;
use crate::domain::text::{abridge, decode};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::process::{Ending, Limits, Process};

const MAX_OUTPUT_BYTES: usize = 16 << 20;

pub struct Command {
    profile: Profile,
    program: Option<PathBuf>,
    args: Vec<String>,
    environment: Environment,
}

impl Command {
    /// `folder` is where the user typed the command.
    pub fn new(command: &str, folder: &Path, environment: &Environment) -> Result<Self> {
        let unusable = |why| Error::input(format!("the command of --agent {why}"));
        let words = shell_words::split(command).map_err(|_| unusable("has an unclosed quote"))?;
        let (name, args) = words.split_first().ok_or_else(|| unusable("is empty"))?;
        // It starts in the code under review, where a relative path would name the change's program.
        let program = match name.contains('/') {
            true => Some(folder.join(name)),
            false => environment.find_program(name),
        };
        let profile = Profile::named(paths::file_name(name));
        Ok(Self { profile, program, args: args.to_vec(), environment: environment.clone() })
    }
}

#[async_trait]
impl Model for Command {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn ask(
        &self,
        request: &Request,
        workspace: &Workspace,
        time: Duration,
    ) -> Result<Response, ModelError> {
        let name = &self.profile.name;
        let cannot_start = |why: &dyn std::fmt::Display| {
            ModelError::Unusable(format!("cannot start `{name}`: {why}; check --agent"))
        };
        let program = self.program.as_ref().ok_or_else(|| cannot_start(&"it is not on PATH"))?;
        let trees = workspace.trees().await?;
        let output = Process::new(program, &trees.head)
            .args(&self.args)
            .envs(self.environment.for_agents())
            .env("PWD", &trees.head)
            .env("GAINSAY_ROLE", &request.role)
            .env("GAINSAY_STEP", request.step.to_string())
            .env("GAINSAY_REQUEST", workspace.request_file(request).await?)
            .input(request.prompt(&trees.access()))
            .supervise(Limits { time, output_bytes: MAX_OUTPUT_BYTES })
            .await
            .map_err(|error| cannot_start(&error))?;

        let said = decode(if output.stderr.trim_ascii().is_empty() {
            &output.stdout
        } else {
            &output.stderr
        });
        Err(ModelError::Failed(match output.ending {
            Ending::Exited(0) => {
                return Ok(Response {
                    text: decode(&output.stdout).into_owned(),
                    ..Response::default()
                });
            }
            Ending::TimedOut => {
                format!("`{name}` timed out after {} s; raise --timeout", time.as_secs())
            }
            Ending::TooMuchOutput => {
                format!("`{name}` printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)
            }
            ending => format!("`{name}` failed ({ending}): {}", abridge(said.trim(), 600)),
        }))
    }
}
