//! The Codex command line.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use regex::Regex;
use serde_json::Value;

use super::{Backend, BackendKind};
use crate::base::environment::Environment;
use crate::base::error::{IoContext, Result};
use crate::base::process::{Output, Process};
use crate::base::text::{decode, pattern};
use crate::model::program::{
    self, CallOutcome, LoginError, Program, ProgramCall, ProgramError, ProgramInfo, ProgramSetup,
};
use crate::model::provider_error::ProviderError;
use crate::model::strict::strict;
use crate::model::tries::McpServer;
use crate::model::{Metering, Spent, keys};

pub static BACKEND: Backend = Backend {
    name: "codex",
    vendor: Some("openai"),
    tiers: Some(["gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"]),
    kind: BackendKind::Program(&Codex),
};

const ISOLATION: &str = "--ephemeral --skip-git-repo-check --ignore-rules \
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

/// The login settings that hold no secret, beside numbers, switches and a plain address.
const PUBLIC_FIELDS: [&str; 7] = [
    "model_provider",
    "cli_auth_credentials_store",
    "name",
    "wire_api",
    "env_key",
    "env_key_instructions",
    "env_http_headers",
];

static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"status:? (\d{3})\b"));

struct Codex;

#[async_trait]
impl Program for Codex {
    fn info(&self) -> ProgramInfo {
        ProgramInfo {
            package: "@openai/codex@0.177.3",
            login: "run `codex login`, or set CODEX_API_KEY",
            metering: Metering::TokensAfterCall,
        }
    }

    fn process(&self, setup: &ProgramSetup, call: &ProgramCall) -> Result<Process> {
        let mut settings = login_settings(&setup.environment);
        if let Some(url) = &setup.base_url {
            settings.retain(|name, _| !name.starts_with("model_provider"));
            settings.insert("openai_base_url".into(), url.as_str().into());
        }
        let mut process = setup.process().args(["exec", "--json", "--model", call.model]);
        if is_public(&settings) {
            process = process.arg("--ignore-user-config");
        } else {
            process =
                process.env("CODEX_HOME", private_home(setup, &std::mem::take(&mut settings))?);
        }
        // Its read-only mode would read the whole disk, so the readable folders are listed instead.
        let folders = [&call.trees.head, &call.trees.base, &installation(&setup.program)];
        let folders = folders.map(|folder| folder.to_string_lossy().into_owned());
        let readable = [":minimal".into(), ":workspace_roots".into()].into_iter().chain(folders);
        let readable: toml::Table = readable.map(|folder| (folder, "read".into())).collect();
        settings.insert("permissions.review.filesystem".into(), readable.into());
        if let Some(McpServer { command, args }) = &call.tries {
            let server = toml::Table::from_iter([
                ("command".into(), command.clone().into()),
                ("args".into(), args.clone().into()),
                ("tool_timeout_sec".into(), McpServer::MOST_WAITING.as_secs_f64().into()),
                ("required".into(), true.into()),
            ]);
            settings.insert(format!("mcp_servers.{}", McpServer::NAME), server.into());
        }

        Ok(process
            .args(ISOLATION.split(' '))
            .args(
                settings.iter().flat_map(|(name, value)| ["-c".into(), format!("{name}={value}")]),
            )
            .arg("--output-schema")
            .arg(setup.write("schema.json", strict(call.schema).to_string())?)
            .input(format!("{}\n{READING}", call.prompt)))
    }

    fn outcome(&self, output: &Output) -> CallOutcome {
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
                Err(ProgramError::Refused(ProviderError::new(status, message)))
            }
            (None, Some(_)) => {
                let text =
                    items("agent_message").next_back().and_then(|item| item["text"].as_str());
                Ok(text.unwrap_or_default().to_owned())
            }
            (None, None) => Err(ProgramError::Unreadable),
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
        CallOutcome { answer, spent, could_not_read: items("command_execution").any(in_sandbox) }
    }

    async fn login_problem(&self, setup: &ProgramSetup) -> Option<LoginError> {
        let environment = &setup.environment;
        let has_own_provider = own_settings(environment).contains_key("model_provider");
        if has_own_provider || environment.get("CODEX_API_KEY").is_some() {
            return None;
        }
        let status = program::run_briefly(setup.process().args(["login", "status"])).await?;
        decode(&status.stderr).contains("Not logged in").then_some(LoginError::LoggedOut)
    }

    fn login_settings(&self, environment: &Environment) -> Value {
        serde_json::to_value(login_settings(environment)).unwrap_or_default()
    }

    fn own_model(&self, environment: &Environment) -> Option<String> {
        Some(own_settings(environment).get("model")?.as_str()?.to_owned())
    }
}

/// Codex reads files only through the shell, which the rule against running code seems to forbid.
const READING: &str = "To read and search the two folders, use commands such as `cat` and `rg`.\n";

fn own_file(environment: &Environment, name: &str) -> Option<PathBuf> {
    Some(program::user_folder(environment, "CODEX_HOME", ".codex")?.join(name))
}

fn own_settings(environment: &Environment) -> toml::Table {
    let bytes = own_file(environment, "config.toml").and_then(|path| fs::read(path).ok());
    decode(&bytes.unwrap_or_default()).parse().unwrap_or_default()
}

/// The user's login settings, with only the provider that is in use.
fn login_settings(environment: &Environment) -> toml::Table {
    let mut settings = own_settings(environment);
    settings.retain(|name, _| LOGIN_SETTINGS.contains(&name));
    let chosen = settings.get("model_provider").cloned();
    if let Some(providers) =
        settings.get_mut("model_providers").and_then(|value| value.as_table_mut())
    {
        providers
            .retain(|name, _| chosen.as_ref().and_then(|chosen| chosen.as_str()) == Some(name));
    }
    settings
}

/// Whether settings are fit for a command line. One that is not known may hold a secret.
fn is_public(settings: &toml::Table) -> bool {
    settings.iter().all(|(name, value)| match value {
        _ if PUBLIC_FIELDS.contains(&name.as_str()) => true,
        toml::Value::Integer(_) | toml::Value::Boolean(_) => true,
        toml::Value::Table(providers) if name == "model_providers" => {
            providers.values().all(|provider| provider.as_table().is_some_and(is_public))
        }
        toml::Value::String(address) if name.ends_with("base_url") => {
            keys::is_plain_address(address)
        }
        _ => false,
    })
}

/// A home folder with these settings and the user's login, since it reads settings from no other file.
fn private_home(setup: &ProgramSetup, settings: &toml::Table) -> Result<PathBuf> {
    let file = setup.write("codex/config.toml", settings.to_string())?;
    for name in ["auth.json", "auth.lock", ".env"] {
        // Through a link, a login that is renewed during the call reaches the user's own file.
        if let Some(own) =
            own_file(&setup.environment, name).and_then(|path| path.canonicalize().ok())
        {
            let link = file.with_file_name(name);
            symlink(own, &link).doing("create", &link)?;
        }
    }
    Ok(file.with_file_name(""))
}

/// The folder with Codex's own helper programs, which it starts inside its sandbox.
fn installation(program: &Path) -> PathBuf {
    let program = program.canonicalize().unwrap_or_else(|_| program.to_owned());
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    packages.unwrap_or(&program).to_owned()
}
