//! What the agent programs share: one isolated, read-only process for each call.

mod setup;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use regex::Regex;
use serde_json::Value;

pub use setup::ProgramSetup;

use super::command::limit_error;
use super::provider_error::ProviderError;
use super::trees::Trees;
use super::tries::{self, McpServer, TrySocket};
use super::{
    Call, Metering, Model, ModelError, Profile, Spent, USUAL_ANSWER_TOKENS, expected_tokens,
};
use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::base::process::{Output, Process, ProcessLimits};
use crate::base::text::{decode, pattern};

/// Why a program cannot log in.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum LoginError {
    #[error("it is not logged in")]
    LoggedOut,
    #[error(
        "Google refuses its login for personal accounts; an organisation's needs GOOGLE_CLOUD_PROJECT"
    )]
    PersonalGoogleAccount,
}

/// What is particular to one agent program.
#[async_trait]
pub trait Program: Sync {
    fn info(&self) -> ProgramInfo;

    /// The call's command line, with its prompt as input. There is no other, less isolated one.
    ///
    /// Every user of the machine can read the arguments, so they never hold a key.
    fn process(&self, setup: &ProgramSetup, program_call: &ProgramCall) -> Result<Process>;

    fn outcome(&self, output: &Output) -> CallOutcome;

    /// Why a call would fail for want of a login, if that can be told. No model is asked.
    async fn login_problem(&self, setup: &ProgramSetup) -> Option<LoginError>;

    /// The part of the program's own settings that says where requests go, and as whom.
    fn login_settings(&self, _: &Environment) -> Value {
        Value::Null
    }

    /// The model that the user has chosen in the program's own settings.
    fn own_model(&self, _: &Environment) -> Option<String> {
        None
    }
}

/// The fixed facts about an agent program.
pub struct ProgramInfo {
    /// The npm package, at the version that the command line was tested with.
    pub package: &'static str,
    /// How to log in.
    pub login: &'static str,
    pub metering: Metering,
}

/// The inputs of one call to an agent program.
pub struct ProgramCall<'a> {
    pub model: &'a str,
    pub prompt: String,
    pub schema: &'a Value,
    pub trees: &'a Trees,
    /// The dollars that the call may spend, if there is a cap.
    pub allowance: Option<f64>,
    /// The MCP server whose one tool runs code, if the model may do that.
    pub tries: Option<McpServer>,
}

/// What was read from a program's output.
pub struct CallOutcome {
    pub answer: Result<String, ProgramError>,
    pub spent: Spent,
    /// Whether it tried to read the trees, and could not.
    pub could_not_read: bool,
}

/// Why a program's output holds no answer.
pub enum ProgramError {
    Refused(ProviderError),
    /// It stopped at its allowance.
    Capped,
    /// Its output is not in the expected form.
    Unreadable,
}

impl ProgramError {
    /// The model stopped for a reason that does not mean a whole answer.
    pub fn stopped(reason: &str) -> Self {
        Self::Refused(ProviderError::new(
            None,
            &format!("it stopped early and gave no answer: {reason}"),
        ))
    }
}

/// One model of an agent program.
pub struct AgentModel {
    pub profile: Profile,
    pub name: &'static str,
    pub program: &'static dyn Program,
    pub model: String,
    pub base_url: Option<String>,
    pub environment: Environment,
}

/// The line with which these programs reject a flag or a value.
static BAD_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^.*(un(known|expected|recognized) (option|argument|feature)|invalid value).*")
});

#[async_trait]
impl Model for AgentModel {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn setup_error(&self) -> Option<Error> {
        let Some(path) = self.environment.find_program(self.name) else {
            let error = Error::input(format!("`{}` is not on PATH", self.name));
            return Some(error.with_hint(self.install()));
        };
        super::wait_for(check_login(self.program, path, &self.environment)).err()
    }

    async fn ask(&self, call: Call<'_>) -> Result<String, ModelError> {
        let Self { name, profile, .. } = self;
        let cannot_start = |why: &dyn std::fmt::Display| {
            ModelError::Unusable(format!("cannot start `{name}`: {why}; {}", self.install()))
        };
        let path = self.environment.find_program(name);
        let path = path.ok_or_else(|| cannot_start(&"it is not on PATH"))?;
        let setup = ProgramSetup::new(path, &self.environment, self.base_url.clone())?;
        let trees = &call.run_folder.trees().await?;
        let socket = TrySocket::open(call, &self.environment);
        let running = socket.as_ref().map(|_| tries::by_tool());
        let prompt = call.request.prompt(&trees.access(running.as_deref()));

        // A program sends its prompt again with each look-up, mostly from the cache.
        let tokens = 2 * expected_tokens(prompt.len());
        let expected = profile
            .price
            .map_or(0.0, |price| price.of_input(tokens) + price.of_output(USUAL_ANSWER_TOKENS));
        let reservation = call.meter.reserve_the_rest(expected).await;
        let reservation = reservation.ok_or(ModelError::Capped { began: false })?;
        let schema = &call.request.schema;
        let program_call = ProgramCall {
            model: &self.model,
            prompt,
            schema,
            trees,
            allowance: reservation.allowance(),
            tries: socket.as_ref().map(TrySocket::mcp_server),
        };
        let process = self.program.process(&setup, &program_call)?;
        let output = match tries::supervise(process, call.time, socket.as_ref()).await {
            Ok(output) => output,
            Err(error) => {
                reservation.release();
                return Err(cannot_start(&error));
            }
        };

        let CallOutcome { answer, spent, could_not_read } = self.program.outcome(&output);
        let answer = match limit_error(name, output.ending, call.time) {
            Some(error) => Err(error),
            None => answer.map_err(|error| self.explain(error, &output)),
        };
        match &answer {
            Err(ModelError::Unusable(_)) if spent.input_tokens.unwrap_or(0) == 0 => {
                reservation.release()
            }
            _ => reservation.settle(spent.priced(profile.price.as_ref())),
        }
        if could_not_read {
            (call.warn)(format!("`{name}` could not read the code beyond its prompt"));
        }
        answer
    }
}

impl AgentModel {
    fn install(&self) -> String {
        format!("run `npm install -g {}`", self.program.info().package)
    }

    fn explain(&self, error: ProgramError, output: &Output) -> ModelError {
        let Self { name, profile, program, .. } = self;
        let error = match error {
            ProgramError::Capped => return ModelError::Capped { began: true },
            ProgramError::Refused(error) => error,
            ProgramError::Unreadable => {
                let said = error_message(output);
                // One of them answers a flag that it does not know with its usage alone.
                let usage = said.contains("--help").then_some("it printed its usage");
                if let Some(why) = BAD_FLAG.find(&said).map(|line| line.as_str()).or(usage) {
                    return ModelError::Unusable(format!(
                        "this version of `{name}` refuses the flags that isolate it from the code \
                         under review ({}), and it is never run without them; {}",
                        why.trim(),
                        self.install()
                    ));
                }
                ProviderError::new(None, &format!("{}, and no answer. {said}", output.ending))
            }
        };
        error.explain(error.cause(), &profile.name, program.info().login)
    }
}

pub async fn check_login(
    program: &dyn Program,
    path: PathBuf,
    environment: &Environment,
) -> Result<()> {
    match program.login_problem(&ProgramSetup::new(path, environment, None)?).await {
        Some(problem) => Err(Error::input(problem).with_hint(program.info().login)),
        None => Ok(()),
    }
}

/// What a program said about its failure, without the frames of a stack trace.
fn error_message(output: &Output) -> String {
    let said = anstream::adapter::strip_bytes(output.error_text());
    let said = decode(&said.into_vec()).into_owned();
    let lines: Vec<_> = said.lines().filter(|line| !line.starts_with("    at ")).collect();
    lines.join("\n")
}

/// The lines of an output that are JSON.
pub fn json_lines(output: &[u8]) -> Vec<Value> {
    let lines = output.split(|&byte| byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// The last JSON object that starts a line. Warnings may stand around it.
pub fn last_object(output: &[u8]) -> Option<Value> {
    let starts_a_line = |&at: &usize| output[at] == b'{' && (at == 0 || output[at - 1] == b'\n');
    let parse = |at: usize| serde_json::Deserializer::from_slice(&output[at..]).into_iter().next();
    (0..output.len()).rev().filter(starts_a_line).find_map(|at| parse(at)?.ok())
}

/// Runs a command that asks no model, such as a check of the login, with a short time limit.
pub async fn run_briefly(process: Process) -> Option<Output> {
    let limits = ProcessLimits { time: Duration::from_secs(5), output_bytes: 1 << 20 };
    process.supervise(limits).await.ok()
}

/// A folder of the user's that a variable names, or else one in their home.
pub fn user_folder(environment: &Environment, variable: &str, usual: &str) -> Option<PathBuf> {
    environment.get(variable).map(PathBuf::from).or_else(|| Some(environment.home()?.join(usual)))
}

/// A program's file of settings, which may hold comments. It is null if it cannot be read.
pub fn read_settings(path: Option<impl AsRef<Path>>) -> Value {
    let bytes = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    json5::from_str(&decode(&bytes)).unwrap_or_default()
}
