//! What the agent programs share: one isolated, read-only process for each call.

mod setting;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use async_trait::async_trait;
use regex::Regex;
use serde_json::Value;

pub use setting::Setting;

use super::command::{MAX_OUTPUT_BYTES, passed_a_limit};
use super::fault::Fault;
use super::trees::Trees;
use super::{
    Call, Metering, Model, ModelError, Profile, Spent, USUAL_ANSWER_TOKENS, expected_tokens,
};
use crate::domain::text::decode;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::process::{Limits, Output, Process};

/// What is particular to one agent program.
#[async_trait]
pub trait Program: Sync {
    fn manual(&self) -> Manual;

    /// The call's command line, with its prompt as input. There is no other, less isolated one.
    fn process(&self, setting: &Setting, job: &Job) -> Result<Process>;

    fn outcome(&self, output: &Output) -> Outcome;

    /// Whether it is certain that a call would fail for want of a login. No model is asked.
    async fn is_logged_out(&self, setting: &Setting) -> bool;

    /// The model that the user has chosen in the program's own settings.
    fn own_model(&self, _: &Environment) -> Option<String> {
        None
    }
}

pub struct Manual {
    /// The npm package, at the version that the command line was tested with.
    pub package: &'static str,
    /// How to log in.
    pub login: &'static str,
    pub metering: Metering,
}

/// What one call is about.
pub struct Job<'a> {
    pub model: &'a str,
    pub prompt: String,
    pub schema: &'a Value,
    pub trees: &'a Trees,
    /// In dollars, if there is a cap.
    pub allowance: Option<f64>,
}

pub struct Outcome {
    pub answer: Result<String, Trouble>,
    pub spent: Spent,
    /// Whether it tried to read the trees, and could not.
    pub was_blind: bool,
}

pub enum Trouble {
    Refused(Fault),
    Capped,
    /// It printed nothing of the form that it should.
    Unreadable,
}

/// One model of an agent program.
pub struct Agent {
    pub profile: Profile,
    pub name: &'static str,
    pub program: &'static dyn Program,
    pub model: String,
    pub base_url: Option<String>,
    pub environment: Environment,
}

/// How the argument parsers of these programs turn a flag or a value away.
static BAD_FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let words =
        r"(?im)^.*(un(known|expected|recognized) (option|argument|feature)|invalid value).*";
    Regex::new(words).expect("the pattern is valid")
});

#[async_trait]
impl Model for Agent {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn obstacle(&self) -> Option<Error> {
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
        let setting = Setting::new(path, &self.environment, self.base_url.clone())?;
        let trees = &call.workspace.trees().await?;
        let prompt = call.request.prompt(&trees.access());

        // A program sends its prompt again with each look-up, mostly from the cache.
        let tokens = 2 * expected_tokens(prompt.len());
        let expected =
            profile.price.map_or(0.0, |it| it.of_input(tokens) + it.of_output(USUAL_ANSWER_TOKENS));
        let hold = call.meter.hold_the_rest(expected).await;
        let hold = hold.ok_or(ModelError::Capped { began: false })?;
        let schema = &call.request.schema;
        let job = Job { model: &self.model, prompt, schema, trees, allowance: hold.allowance() };
        let limits = Limits { time: call.time, output_bytes: MAX_OUTPUT_BYTES };
        let output = match self.program.process(&setting, &job)?.supervise(limits).await {
            Ok(output) => output,
            Err(error) => {
                hold.release();
                return Err(cannot_start(&error));
            }
        };

        let Outcome { answer, spent, was_blind } = self.program.outcome(&output);
        let answer = passed_a_limit(name, output.ending, call.time)
            .map_or_else(|| answer.map_err(|trouble| self.explain(trouble, &output)), Err);
        match &answer {
            Err(ModelError::Unusable(_)) if spent.input_tokens.unwrap_or(0) == 0 => hold.release(),
            _ => hold.settle(spent.priced(profile.price.as_ref())),
        }
        if was_blind {
            (call.warn)(format!("`{name}` could not read the code beyond its prompt"));
        }
        answer
    }
}

impl Agent {
    fn install(&self) -> String {
        format!("run `npm install -g {}`", self.program.manual().package)
    }

    fn explain(&self, trouble: Trouble, output: &Output) -> ModelError {
        let Self { name, profile, program, .. } = self;
        let fault = match trouble {
            Trouble::Capped => return ModelError::Capped { began: true },
            Trouble::Refused(fault) => fault,
            Trouble::Unreadable => {
                let said = complaint(output);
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
                Fault::new(None, &format!("{}, and no answer. {said}", output.ending))
            }
        };
        fault.explain(fault.cause(), &profile.name, program.manual().login)
    }
}

pub async fn check_login(
    program: &dyn Program,
    path: PathBuf,
    environment: &Environment,
) -> Result<()> {
    match program.is_logged_out(&Setting::new(path, environment, None)?).await {
        true => Err(Error::input("it is not logged in").with_hint(program.manual().login)),
        false => Ok(()),
    }
}

/// What a program said about its failure, without the frames of a stack trace.
fn complaint(output: &Output) -> String {
    let silent = output.stderr.trim_ascii().is_empty();
    let said = anstream::adapter::strip_bytes(if silent { &output.stdout } else { &output.stderr });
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

/// The output of a question that a program answers by itself, if it does so in time.
pub async fn quickly(process: Process) -> Option<Output> {
    let limits = Limits { time: Duration::from_secs(5), output_bytes: 1 << 20 };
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
