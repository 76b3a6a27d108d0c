//! The Gemini command line.

use async_trait::async_trait;
use serde_json::json;

use super::{Backend, Kind};
use crate::environment::Environment;
use crate::error::Result;
use crate::model::cost::sum;
use crate::model::fault::Fault;
use crate::model::program::{self, Job, Manual, Outcome, Program, Setting, Trouble};
use crate::model::{Metering, Spent};
use crate::process::{Output, Process};

pub static BACKEND: Backend = Backend {
    name: "gemini",
    vendor: Some("google"),
    tiers: Some(["flash-lite", "flash", "pro"]),
    kind: Kind::Program(&Gemini),
};

const ISOLATION: &str = "--approval-mode default -e none --allowed-mcp-server-names none";

const POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
"#;

const ESCAPES: &str = "In this prompt a backslash has been put before each at sign. \
    The files do not have it, so leave it out of your quotes and your code.\n";

/// Its exit code, and its error's, when it has no way to log in.
const LOGGED_OUT: u64 = 41;

struct Gemini;

#[async_trait]
impl Program for Gemini {
    fn manual(&self) -> Manual {
        Manual {
            package: "@google/gemini-cli@0.72.0",
            login: "run `gemini` once to log in, or set GEMINI_API_KEY",
            metering: Metering::TokensAfterCall,
        }
    }

    fn process(&self, setting: &Setting, job: &Job) -> Result<Process> {
        let environment = &setting.environment;
        let mut settings = json!({
            "general": {"maxAttempts": 2},
            // The change must not be able to hide a file from its reviewer.
            "context": {"fileFiltering": {"respectGitIgnore": false, "respectGeminiIgnore": false}},
        });
        if chosen_login(environment).is_none() && environment.get("GEMINI_API_KEY").is_some() {
            settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
        }
        setting.write("review/.gemini/settings.json", settings.to_string())?;
        // It takes the first such file on its way up, whoever wrote that. The model cannot read this one.
        let own_variables = own_file(environment, ".env").and_then(|it| std::fs::read(it).ok());
        setting.write(".gemini/.env", own_variables.unwrap_or_default())?;

        // `@path` in a diff would attach that file to the prompt.
        let prompt = match job.prompt.contains('@') {
            true => job.prompt.replace('@', "\\@") + ESCAPES,
            false => job.prompt.clone(),
        };
        let include = |tree| ["--include-directories".as_ref(), tree];
        Ok((setting.process())
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
            .envs(setting.base_url.iter().map(|url| ("GOOGLE_GEMINI_BASE_URL", url)))
            .args(["--output-format", "json", "--model", job.model])
            .args(ISOLATION.split(' '))
            .arg("--policy")
            .arg(setting.write("policy.toml", POLICY)?)
            .args([job.trees.head.as_os_str(), job.trees.base.as_os_str()].map(include).concat())
            .input(prompt))
    }

    fn outcome(&self, output: &Output) -> Outcome {
        let result = program::last_object(&output.stdout);
        let result = result.or_else(|| program::last_object(&output.stderr)).unwrap_or_default();
        let answer = match (result["error"]["message"].as_str(), result["response"].as_str()) {
            (Some(message), _) => {
                let fault = match result["error"]["code"].as_u64() {
                    Some(LOGGED_OUT) => Fault::new(None, &format!("not logged in: {message}")),
                    code => Fault::new(code.filter(|&code| code >= 400), message),
                };
                Err(Trouble::Refused(fault))
            }
            // A model may copy the backslash all the same, and its quote would not be found.
            (None, Some(text)) => Ok(text.replace(r"\\@", "@")),
            (None, None) => Err(Trouble::Unreadable),
        };
        let mut spent = Spent::default();
        for model in result["stats"]["models"].as_object().into_iter().flat_map(|it| it.values()) {
            let count = |name: &str| model["tokens"][name].as_u64();
            spent += Spent {
                input_tokens: count("prompt"),
                cached_tokens: count("cached"),
                output_tokens: sum([count("candidates"), count("thoughts")]),
                ..Spent::default()
            };
        }
        Outcome { answer, spent, was_blind: false }
    }

    /// It has no command that tells, so this goes by what it would look at.
    async fn is_logged_out(&self, setting: &Setting) -> bool {
        let environment = &setting.environment;
        let ways = ["GEMINI_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"];
        ways.iter().all(|name| environment.get(name).is_none())
            && chosen_login(environment).is_none()
            && !own_file(environment, ".env").is_some_and(|path| path.exists())
    }
}

fn own_file(environment: &Environment, name: &str) -> Option<std::path::PathBuf> {
    Some(program::user_folder(environment, "GEMINI_CLI_HOME", "")?.join(".gemini").join(name))
}

fn chosen_login(environment: &Environment) -> Option<String> {
    let settings = program::read_settings(own_file(environment, "settings.json"));
    settings["security"]["auth"]["selectedType"].as_str().map(Into::into)
}
