//! The Gemini command line.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, BackendKind};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::base::process::{Output, Process};
use crate::base::text::decode;
use crate::model::cost::sum;
use crate::model::program::{
    self, CallOutcome, LoginError, Program, ProgramCall, ProgramError, ProgramInfo, ProgramSetup,
};
use crate::model::provider_error::ProviderError;
use crate::model::tries::McpServer;
use crate::model::{Metering, Spent};

pub static BACKEND: Backend = Backend {
    name: "gemini",
    vendor: Some("google"),
    tiers: Some(["flash-lite", "flash", "pro"]),
    kind: BackendKind::Program(&Gemini),
};

const ISOLATION: &str = "--approval-mode default -e none";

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

/// The code of the error that the program gives when it has no way to log in.
const NO_LOGIN: u64 = 41;

struct Gemini;

#[derive(Debug, PartialEq)]
enum Login {
    /// `GEMINI_API_KEY`, whatever the program's own settings say.
    Key,
    /// Whichever the program chooses.
    Own,
}

#[async_trait]
impl Program for Gemini {
    fn info(&self) -> ProgramInfo {
        ProgramInfo {
            package: "@google/gemini-cli@0.72.0",
            login: "set GEMINI_API_KEY, or run `gemini` and choose a login that Google accepts",
            metering: Metering::TokensAfterCall,
        }
    }

    fn process(&self, setup: &ProgramSetup, call: &ProgramCall) -> Result<Process> {
        let environment = &setup.environment;
        let mut settings = json!({
            "general": {"maxAttempts": 2},
            // The change must not be able to hide a file from its reviewer.
            "context": {"fileFiltering": {"respectGitIgnore": false, "respectGeminiIgnore": false}},
        });
        if login(environment) == Ok(Login::Key) {
            settings["security"]["auth"]["selectedType"] = "gemini-api-key".into();
        }
        let (mut policy, mut server) = (POLICY.to_owned(), "none");
        if let Some(McpServer { command, args }) = &call.tries {
            server = McpServer::NAME;
            let timeout = McpServer::MOST_WAITING.as_millis();
            settings["mcpServers"][server] =
                json!({"command": command, "args": args, "timeout": timeout});
            policy += &format!(
                "\n[[rule]]\nmcpName = '{server}'\ntoolName = '*'\ndecision = 'allow'\npriority = 950\n"
            );
        }
        setup.write("review/.gemini/settings.json", settings.to_string())?;
        // The program loads the nearest `.env` above its folder, whoever wrote it, so one is put
        // there. The model cannot read it.
        let own = own_file(environment, ".env").and_then(|path| std::fs::read(path).ok());
        setup.write(".gemini/.env", own.unwrap_or_default())?;

        // `@path` in a diff would attach that file to the prompt.
        let prompt = if call.prompt.contains('@') {
            call.prompt.replace('@', "\\@") + ESCAPES
        } else {
            call.prompt.clone()
        };
        let include = |tree| ["--include-directories".as_ref(), tree];
        Ok((setup.process())
            .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
            .envs(setup.base_url.iter().map(|url| ("GOOGLE_GEMINI_BASE_URL", url)))
            .args(["--output-format", "json", "--model", call.model])
            .args(ISOLATION.split(' '))
            .args(["--allowed-mcp-server-names", server, "--policy"])
            .arg(setup.write("policy.toml", policy)?)
            .args([call.trees.head.as_os_str(), call.trees.base.as_os_str()].map(include).concat())
            .input(prompt))
    }

    fn outcome(&self, output: &Output) -> CallOutcome {
        let result = program::last_object(&output.stdout);
        let result = result.or_else(|| program::last_object(&output.stderr)).unwrap_or_default();
        let answer = match (result["error"]["message"].as_str(), result["response"].as_str()) {
            (Some(message), _) => {
                let error = match result["error"]["code"].as_u64() {
                    Some(NO_LOGIN) => {
                        ProviderError::new(None, &format!("not logged in: {message}"))
                    }
                    code => ProviderError::new(code.filter(|&code| code >= 400), message),
                };
                Err(ProgramError::Refused(error))
            }
            // A model may copy the backslash all the same, and its quote would not be found.
            (None, Some(text)) => Ok(text.replace(r"\\@", "@")),
            (None, None) => Err(ProgramError::Unreadable),
        };
        let mut spent = Spent::default();
        for model in
            result["stats"]["models"].as_object().into_iter().flat_map(|models| models.values())
        {
            let count = |name: &str| model["tokens"][name].as_u64();
            spent += Spent {
                input_tokens: count("prompt"),
                cached_tokens: count("cached"),
                output_tokens: sum([count("candidates"), count("thoughts")]),
                ..Spent::default()
            };
        }
        CallOutcome { answer, spent, could_not_read: false }
    }

    async fn login_problem(&self, setup: &ProgramSetup) -> Option<LoginError> {
        login(&setup.environment).err()
    }

    fn login_settings(&self, environment: &Environment) -> Value {
        own_variables(environment)
    }
}

/// How the program would log in. No command tells that, so this reads the same settings as it does.
fn login(environment: &Environment) -> Result<Login, LoginError> {
    let own = own_variables(environment);
    let variable =
        |name: &str| environment.get(name).or(own[name].as_str().filter(|value| !value.is_empty()));
    let has = |name| variable(name).is_some();
    let is_on = |name| variable(name) == Some("true");
    let settings = program::read_settings(own_file(environment, "settings.json"));
    let chosen = settings["security"]["auth"]["selectedType"].as_str();

    let is_by_account =
        chosen.map_or(is_on("GOOGLE_GENAI_USE_GCA"), |chosen| chosen == "oauth-personal");
    // Google serves the accounts of organisations, which name a project, and refuses all others.
    let has_project = has("GOOGLE_CLOUD_PROJECT") || has("GOOGLE_CLOUD_PROJECT_ID");
    let is_otherwise = !is_by_account && (chosen.is_some() || is_on("GOOGLE_GENAI_USE_VERTEXAI"));
    if is_otherwise || is_by_account && has_project {
        Ok(Login::Own)
    } else if has("GEMINI_API_KEY") {
        Ok(Login::Key)
    } else if is_by_account {
        Err(LoginError::PersonalGoogleAccount)
    } else {
        Err(LoginError::LoggedOut)
    }
}

/// The variables in the user's own `.env` file.
fn own_variables(environment: &Environment) -> Value {
    let bytes = own_file(environment, ".env").and_then(|path| std::fs::read(path).ok());
    let variable = |line: &str| {
        let (name, value) = line.trim().trim_start_matches("export ").split_once('=')?;
        let value = value.split_whitespace().next()?.trim_matches(['"', '\'']);
        Some((name.trim().to_owned(), Value::from(value)))
    };
    decode(&bytes.unwrap_or_default()).lines().filter_map(variable).collect()
}

fn own_file(environment: &Environment, name: &str) -> Option<std::path::PathBuf> {
    Some(program::user_folder(environment, "GEMINI_CLI_HOME", "")?.join(".gemini").join(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn personal_login_is_not_ready_and_yields_to_a_key() {
        let (key, project) = ("GEMINI_API_KEY=k", "GOOGLE_CLOUD_PROJECT=p");
        for (chosen, variables, expected) in [
            (Some("oauth-personal"), &[][..], None),
            (Some("oauth-personal"), &[key], Some(Login::Key)),
            (Some("oauth-personal"), &[key, project], Some(Login::Own)),
            (Some("vertex-ai"), &[key], Some(Login::Own)),
            (None, &["GOOGLE_GENAI_USE_GCA=true"], None),
            (None, &["GOOGLE_GENAI_USE_VERTEXAI=true", key], Some(Login::Own)),
            (None, &["GOOGLE_GENAI_USE_VERTEXAI=false", project], None),
            (None, &[key], Some(Login::Key)),
        ] {
            let home = tempfile::tempdir().unwrap();
            let folder = home.path().join(".gemini");
            std::fs::create_dir(&folder).unwrap();
            let settings = json!({"security": {"auth": {"selectedType": chosen}}});
            std::fs::write(folder.join("settings.json"), settings.to_string()).unwrap();
            let home = [("HOME", home.path().to_str().unwrap())];

            let set = variables.iter().filter_map(|variable| variable.split_once('='));
            assert_eq!(login(&set.chain(home).collect()).ok(), expected, "{variables:?}");
            std::fs::write(folder.join(".env"), variables.join(" # Mine.\r\nexport ")).unwrap();
            assert_eq!(login(&home.into_iter().collect()).ok(), expected, "{variables:?}");
        }
    }
}
