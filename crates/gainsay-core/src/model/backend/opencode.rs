//! opencode.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Backend, Kind};
use crate::environment::Environment;
use crate::error::{Error, IoContext, Result};
use crate::model::cost::sum;
use crate::model::fault::Fault;
use crate::model::program::{self, Job, Manual, Outcome, Program, Setting, Trouble};
use crate::model::{Metering, Spent};
use crate::process::{Output, Process};

/// It has no tiers. Left to choose, it may send the code to a free model that nobody asked for.
pub static BACKEND: Backend =
    Backend { name: "opencode", vendor: None, tiers: None, kind: Kind::Program(&OpenCode) };

const SWITCHES: [&str; 4] = [
    "OPENCODE_DISABLE_PROJECT_CONFIG",
    "OPENCODE_DISABLE_CLAUDE_CODE",
    "OPENCODE_DISABLE_EXTERNAL_SKILLS",
    "OPENCODE_DISABLE_AUTOUPDATE",
];

struct OpenCode;

#[async_trait]
impl Program for OpenCode {
    fn manual(&self) -> Manual {
        Manual {
            package: "opencode-ai@1.19.5",
            login: "run `opencode auth login`",
            metering: Metering::CostAfterCall,
        }
    }

    fn process(&self, setting: &Setting, job: &Job) -> Result<Process> {
        if setting.base_url.is_some() {
            let error = Error::input("opencode takes no --base-url");
            return Err(error.with_hint("give the provider a `baseURL` in opencode's own settings"));
        }
        // Of the rules that match, the last one counts.
        let within = |tree: &std::path::Path| format!("{}/*", tree.display());
        let (head, base) = (within(&job.trees.head), within(&job.trees.base));
        let permission = json!({
            "*": "deny", "read": "allow", "grep": "allow", "glob": "allow",
            "external_directory": {"*": "deny", head: "allow", base: "allow"},
        });
        // Either place alone can be overridden by the user's own settings.
        let agent = json!({"mode": "primary", "permission": permission});
        let settings = json!({"share": "disabled", "agent": {"gainsay": agent}});

        // It looks for plugins in each folder above its own, up to the top of a repository.
        let start = setting.start();
        let git = Process::new("git", &start).envs(setting.environment.for_agents());
        git.args(["init", "--quiet", "--template="]).complete().doing("run git in", &start)?;

        Ok((setting.process())
            .envs(SWITCHES.map(|name| (name, "1")))
            .env("OPENCODE_PERMISSION", permission.to_string())
            .env("OPENCODE_CONFIG_CONTENT", settings.to_string())
            .args(["run", "--format", "json", "--pure", "--agent", "gainsay", "--title", "review"])
            .args(["--model", job.model, "--dir"])
            .arg(start)
            .input(job.prompt.as_str()))
    }

    fn outcome(&self, output: &Output) -> Outcome {
        let (mut text, mut spent) = (String::new(), Spent::default());
        let mut answer = Err(Trouble::Unreadable);
        for event in program::json_lines(&output.stdout) {
            let part = &event["part"];
            match event["type"].as_str().unwrap_or_default() {
                "step_start" => text.clear(),
                "text" => text += part["text"].as_str().unwrap_or_default(),
                "step_finish" => {
                    spent += spent_in_step(part);
                    answer = match part["reason"].as_str() {
                        Some("length") => Err(Trouble::Refused(Fault::new(None, OUTPUT_LIMIT))),
                        _ => Ok(text.clone()),
                    };
                }
                "error" => {
                    let answer = Err(Trouble::Refused(fault(&event["error"])));
                    return Outcome { answer, spent, was_blind: false };
                }
                _ => {}
            }
        }
        Outcome { answer, spent, was_blind: false }
    }

    /// Asking takes seconds. It is only detected once the user has picked a model in it.
    async fn is_logged_out(&self, _: &Setting) -> bool {
        false
    }

    fn own_model(&self, environment: &Environment) -> Option<String> {
        let read = |variable, usual, name| {
            let folder = program::user_folder(environment, variable, usual);
            program::read_settings(folder.map(|it| it.join("opencode").join(name)))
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

fn fault(error: &Value) -> Fault {
    let message = error["data"]["message"].as_str().or(error["name"].as_str()).unwrap_or_default();
    if error["name"] == "UnknownError" {
        let guess = "It says this when it is not logged in to the provider, or lacks the model";
        return Fault::new(None, &format!("{message} {guess} (see `opencode models`)"));
    }
    Fault::new(error["data"]["statusCode"].as_u64(), message)
}
