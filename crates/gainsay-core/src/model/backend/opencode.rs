//! opencode.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, BackendKind};
use crate::base::environment::Environment;
use crate::base::error::{Error, IoContext, Result};
use crate::base::process::{Output, Process};
use crate::model::cost::sum;
use crate::model::program::{
    self, CallOutcome, LoginError, Program, ProgramCall, ProgramError, ProgramInfo, ProgramSetup,
};
use crate::model::provider_error::ProviderError;
use crate::model::tries::{McpServer, TOOL};
use crate::model::{Metering, Spent};

/// opencode has no tiers. Left to choose, it may send the code to a free model that nobody asked for.
pub static BACKEND: Backend =
    Backend { name: "opencode", vendor: None, tiers: None, kind: BackendKind::Program(&OpenCode) };

const SWITCHES: [&str; 4] = [
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_AUTOUPDATE",
];

struct OpenCode;

#[async_trait]
impl Program for OpenCode {
    fn info(&self) -> ProgramInfo {
        ProgramInfo {
            package: "opencode-ai@1.19.5",
            login: "run `opencode auth login`",
            metering: Metering::CostAfterCall,
        }
    }

    fn process(&self, setup: &ProgramSetup, call: &ProgramCall) -> Result<Process> {
        if setup.base_url.is_some() {
            let error = Error::input("opencode takes no --base-url");
            return Err(error.with_hint("give the provider a `baseURL` in opencode's own settings"));
        }
        // Of the rules that match, the last one counts.
        let within = |tree: &std::path::Path| format!("{}/*", tree.display());
        let (head, base) = (within(&call.trees.head), within(&call.trees.base));
        let mut permission = json!({
            "*": "deny", "read": "allow", "grep": "allow", "glob": "allow",
            "external_directory": {"*": "deny", head: "allow", base: "allow"},
        });
        let mut settings = json!({"share": "disabled"});
        if let Some(McpServer { command, args }) = &call.tries {
            let command = Vec::from_iter([command].into_iter().chain(args));
            let timeout = McpServer::MOST_WAITING.as_millis();
            settings["mcp"][McpServer::NAME] =
                json!({"type": "local", "command": command, "timeout": timeout});
            permission[format!("{}_{TOOL}", McpServer::NAME)] = "allow".into();
        }
        // Either place alone can be overridden by the user's own settings.
        settings["agent"]["gainsay"] = json!({"mode": "primary", "permission": permission});

        // It looks for plugins in each folder above its own, up to the top of a repository.
        let start = setup.start();
        let git = Process::new("git", &start).envs(setup.environment.for_agents());
        git.args(["init", "--quiet", "--template="]).complete().doing("run git in", &start)?;

        Ok((setup.process())
            .envs(SWITCHES.map(|name| (name, "1")))
            .env("OPENCODE_PERMISSION", permission.to_string())
            .env("OPENCODE_CONFIG_CONTENT", settings.to_string())
            .args(["run", "--format", "json", "--pure", "--agent", "gainsay", "--title", "review"])
            .args(["--model", call.model, "--dir"])
            .arg(start)
            .input(call.prompt.as_str()))
    }

    fn outcome(&self, output: &Output) -> CallOutcome {
        let (mut text, mut spent) = (String::new(), Spent::default());
        let mut answer = Err(ProgramError::Unreadable);
        for event in program::json_lines(&output.stdout) {
            let part = &event["part"];
            match event["type"].as_str().unwrap_or_default() {
                "step_start" => text.clear(),
                "text" => text += part["text"].as_str().unwrap_or_default(),
                "step_finish" => {
                    spent += spent_in_step(part);
                    answer = match part["reason"].as_str() {
                        Some("length") => {
                            Err(ProgramError::Refused(ProviderError::new(None, OUTPUT_LIMIT)))
                        }
                        Some(reason @ ("content-filter" | "error" | "tool-calls")) => {
                            Err(ProgramError::stopped(reason))
                        }
                        _ => Ok(text.clone()),
                    };
                }
                "error" => {
                    let answer = Err(ProgramError::Refused(read_error(&event["error"])));
                    return CallOutcome { answer, spent, could_not_read: false };
                }
                _ => {}
            }
        }
        CallOutcome { answer, spent, could_not_read: false }
    }

    /// A check would take seconds, and opencode is detected only once the user has picked a model.
    async fn login_problem(&self, _: &ProgramSetup) -> Option<LoginError> {
        None
    }

    fn own_model(&self, environment: &Environment) -> Option<String> {
        let read = |variable, usual, name| {
            let folder = program::user_folder(environment, variable, usual);
            program::read_settings(folder.map(|folder| folder.join("opencode").join(name)))
        };
        let configured = ["opencode.jsonc", "opencode.json"].into_iter().find_map(|name| {
            read("XDG_CONFIG_HOME", ".config", name)["model"].as_str().map(Into::into)
        });
        configured.or_else(|| {
            let last = &read("XDG_STATE_HOME", ".local/state", "model.json")["recent"][0];
            Some(format!("{}/{}", last["providerID"].as_str()?, last["modelID"].as_str()?))
        })
    }
}

const OUTPUT_LIMIT: &str =
    "it reached its output limit; raise the model's `limit.output` in opencode's own settings";

fn spent_in_step(step: &Value) -> Spent {
    let tokens = &step["tokens"];
    let (read, written) = (tokens["cache"]["read"].as_u64(), tokens["cache"]["write"].as_u64());
    Spent {
        input_tokens: sum([tokens["input"].as_u64(), read, written]),
        cached_tokens: read,
        cache_write_tokens: written,
        output_tokens: sum([tokens["output"].as_u64(), tokens["reasoning"].as_u64()]),
        // It says 0 for a model whose price it does not know.
        cost_usd: step["cost"].as_f64().filter(|&usd| usd > 0.0),
    }
}

fn read_error(error: &Value) -> ProviderError {
    let message = error["data"]["message"].as_str().or(error["name"].as_str()).unwrap_or_default();
    if error["name"] == "UnknownError" {
        let guess = "It says this when it is not logged in to the provider, or lacks the model";
        return ProviderError::new(None, &format!("{message} {guess} (see `opencode models`)"));
    }
    ProviderError::new(error["data"]["statusCode"].as_u64(), message)
}
