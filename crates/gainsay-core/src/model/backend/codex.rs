//! The Codex command line.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use regex::Regex;
use serde_json::Value;

use super::{Backend, Kind};
use crate::domain::text::decode;
use crate::environment::Environment;
use crate::error::Result;
use crate::model::fault::Fault;
use crate::model::program::{self, Job, Manual, Outcome, Program, Setting, Trouble};
use crate::model::strict::strict;
use crate::model::{Metering, Spent};
use crate::process::{Output, Process};

pub static BACKEND: Backend = Backend {
    name: "codex",
    vendor: Some("openai"),
    tiers: Some(["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"]),
    kind: Kind::Program(&Codex),
};

const ISOLATION: &str = "--ephemeral --skip-git-repo-check --ignore-user-config --ignore-rules \
    --disable hooks --disable plugins --disable apps -c approval_policy=\"never\" \
    -c project_doc_max_bytes=0 -c shell_environment_policy.inherit=core \
    -c web_search=\"disabled\" -c analytics.enabled=false -c default_permissions=\"review\"";

/// The user's settings are skipped, except for those that say where requests go, and as whom.
const LOGIN_SETTINGS: [&str; 5] = [
    "model_provider",
    "model_providers",
    "openai_base_url",
    "chatgpt_base_url",
    "cli_auth_credentials_store",
];

static STATUS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"status:? (\d{3})\b").expect("the pattern is valid"));

struct Codex;

#[async_trait]
impl Program for Codex {
    fn manual(&self) -> Manual {
        Manual {
            package: "@openai/codex@0.177.3",
            login: "run `codex login`, or set CODEX_API_KEY",
            metering: Metering::TokensAfterCall,
        }
    }

    fn process(&self, setting: &Setting, job: &Job) -> Result<Process> {
        let mut settings = own_settings(&setting.environment);
        settings.retain(|name, _| LOGIN_SETTINGS.contains(&name));
        if let Some(url) = &setting.base_url {
            settings.remove("model_provider");
            settings.insert("openai_base_url".into(), url.as_str().into());
        }
        // Its read-only mode would read the whole disk, so the readable folders are listed instead.
        let folders = [&job.trees.head, &job.trees.base, &installation(&setting.program)];
        let folders = folders.map(|folder| folder.to_string_lossy().into_owned());
        let readable = [":minimal".into(), ":workspace_roots".into()].into_iter().chain(folders);
        let readable: toml::Table = readable.map(|folder| (folder, "read".into())).collect();
        settings.insert("permissions.review.filesystem".into(), readable.into());

        Ok((setting.process())
            .args(["exec", "--json", "--model", job.model])
            .args(ISOLATION.split(' '))
            .args(
                settings.iter().flat_map(|(name, value)| ["-c".into(), format!("{name}={value}")]),
            )
            .arg("--output-schema")
            .arg(setting.write("schema.json", strict(job.schema).to_string())?)
            .input(format!("{}\n{READING}", job.prompt)))
    }

    fn outcome(&self, output: &Output) -> Outcome {
        let events = program::json_lines(&output.stdout);
        let last = |kind: &str| events.iter().rfind(|event| event["type"] == kind);
        let items = |kind: &'static str| {
            let completed = events.iter().filter(|event| event["type"] == "item.completed");
            completed.map(|event| &event["item"]).filter(move |item| item["type"] == kind)
        };
        let answer = match (last("turn.failed"), last("turn.completed")) {
            (Some(failure), _) => {
                let message = failure["error"]["message"].as_str().unwrap_or_default();
                let status = STATUS.captures(message).and_then(|found| found[1].parse().ok());
                Err(Trouble::Refused(Fault::new(status, message)))
            }
            (None, Some(_)) => {
                let text = items("agent_message").next_back().and_then(|it| it["text"].as_str());
                Ok(text.unwrap_or_default().to_owned())
            }
            (None, None) => Err(Trouble::Unreadable),
        };
        let usage = last("turn.completed").map_or(&Value::Null, |event| &event["usage"]);
        let spent = Spent {
            input_tokens: usage["input_tokens"].as_u64(),
            cached_tokens: usage["cached_input_tokens"].as_u64(),
            cache_write_tokens: usage["cache_write_input_tokens"].as_u64(),
            output_tokens: usage["output_tokens"].as_u64(),
            cost_usd: None,
        };
        // Where its sandbox cannot start, every command fails and the call still succeeds.
        let in_sandbox = |item: &Value| {
            item["aggregated_output"].as_str().is_some_and(|said| said.starts_with("bwrap:"))
        };
        Outcome { answer, spent, was_blind: items("command_execution").any(in_sandbox) }
    }

    async fn is_logged_out(&self, setting: &Setting) -> bool {
        let environment = &setting.environment;
        let has_own_provider = own_settings(environment).contains_key("model_provider");
        if has_own_provider || environment.get("CODEX_API_KEY").is_some() {
            return false;
        }
        let status = program::quickly(setting.process().args(["login", "status"])).await;
        status.is_some_and(|output| decode(&output.stderr).contains("Not logged in"))
    }

    fn own_model(&self, environment: &Environment) -> Option<String> {
        Some(own_settings(environment).get("model")?.as_str()?.to_owned())
    }
}

/// Its only way to a file is the shell, which the rule against running code might seem to forbid.
const READING: &str = "To read and search the two folders, use commands such as `cat` and `rg`.\n";

fn own_settings(environment: &Environment) -> toml::Table {
    let folder = program::user_folder(environment, "CODEX_HOME", ".codex");
    let bytes = folder.and_then(|it| fs::read(it.join("config.toml")).ok()).unwrap_or_default();
    decode(&bytes).parse().unwrap_or_default()
}

/// What holds its own programs, which it starts inside its sandbox.
fn installation(program: &Path) -> PathBuf {
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    packages.unwrap_or(&program).to_owned()
}
