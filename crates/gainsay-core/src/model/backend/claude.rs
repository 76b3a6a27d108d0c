//! Claude Code.

use async_trait::async_trait;
use serde_json::{Map, Value, json};

use super::{Backend, BackendKind};
use crate::base::environment::Environment;
use crate::base::error::Result;
use crate::base::process::{Output, Process};
use crate::model::api::dialect::messages;
use crate::model::program::{
    self, CallOutcome, LoginError, Program, ProgramCall, ProgramError, ProgramInfo, ProgramSetup,
};
use crate::model::provider_error::ProviderError;
use crate::model::tries::McpServer;
use crate::model::{Metering, Spent};

pub static BACKEND: Backend = Backend {
    name: "claude",
    vendor: Some("anthropic"),
    tiers: Some(["haiku", "sonnet", "opus"]),
    kind: BackendKind::Program(&Claude),
};

const ISOLATION: &str = "--restricted --setting-sources= --strict-mcp-config \
    --disable-slash-commands --tools=Read,Grep,Glob --permission-mode=dontAsk \
    --no-session-persistence";

/// The user's settings are skipped with the repository's, except for these ways to log in.
const LOGIN_SETTINGS: [&str; 4] = ["env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"];

struct Claude;

#[async_trait]
impl Program for Claude {
    fn info(&self) -> ProgramInfo {
        ProgramInfo {
            package: "@anthropic-ai/claude-code@2.1.358",
            login: "run `claude auth login`",
            metering: Metering::CostAfterCall,
        }
    }

    fn process(&self, setup: &ProgramSetup, call: &ProgramCall) -> Result<Process> {
        let mut login = self.login_settings(&setup.environment);
        if let Some(url) = &setup.base_url {
            login["env"]["ANTHROPIC_BASE_URL"] = url.as_str().into();
        }
        let process = match &call.tries {
            Some(server) => with_tries(setup.process(), server),
            None => setup.process().arg("--safe-mode"),
        };
        Ok(process
            // Without this, `@path` in a diff attaches that file to the prompt.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "2")
            .args(["-p", "--output-format", "json", "--model", call.model])
            .args(ISOLATION.split(' '))
            // Claude Code rejects an answer that does not fit, so optional fields stay optional.
            .args(["--json-schema", &call.schema.to_string()])
            .args(call.allowance.map(|usd| format!("--max-budget-usd={usd}")))
            .arg("--settings")
            .arg(setup.write("settings.json", login.to_string())?)
            .arg("--add-dir")
            .args([&call.trees.head, &call.trees.base])
            .input(call.prompt.as_str()))
    }

    fn outcome(&self, output: &Output) -> CallOutcome {
        let result = program::last_object(&output.stdout).unwrap_or_default();
        let text = result["result"].as_str();
        let answer = if result["subtype"] == "error_max_budget_usd" {
            Err(ProgramError::Capped)
        } else if result["is_error"] == true {
            let message = text.or(result["errors"][0].as_str()).or(result["subtype"].as_str());
            let status = result["api_error_status"].as_u64();
            Err(ProgramError::Refused(ProviderError::new(status, message.unwrap_or_default())))
        } else if let Some(reason) = result["stop_reason"]
            .as_str()
            .filter(|reason| !messages::COMPLETE_REASONS.contains(reason))
        {
            Err(ProgramError::stopped(reason))
        } else {
            let structured = result.get("structured_output").filter(|value| value.is_object());
            structured
                .map(Value::to_string)
                .or(text.map(Into::into))
                .ok_or(ProgramError::Unreadable)
        };
        let cost_usd = result["total_cost_usd"].as_f64();
        CallOutcome {
            answer,
            spent: Spent { cost_usd, ..messages::spent(&result) },
            could_not_read: false,
        }
    }

    async fn login_problem(&self, setup: &ProgramSetup) -> Option<LoginError> {
        // A version without this command refuses the flag, where it would take the words as a prompt.
        let status = program::run_briefly(setup.process().args(["auth", "status", "--json"])).await;
        let status = status.and_then(|output| program::last_object(&output.stdout));
        status.is_some_and(|status| status["loggedIn"] == false).then_some(LoginError::LoggedOut)
    }

    fn login_settings(&self, environment: &Environment) -> Value {
        let folder = program::user_folder(environment, "CLAUDE_CONFIG_DIR", ".claude");
        let own = program::read_settings(folder.map(|folder| folder.join("settings.json")));
        let kept =
            LOGIN_SETTINGS.iter().filter_map(|&name| Some((name.into(), own.get(name)?.clone())));
        Value::Object(kept.collect::<Map<_, _>>())
    }
}

/// Safe mode would start no MCP server at all, so what it keeps out is turned off by name.
fn with_tries(process: Process, McpServer { command, args }: &McpServer) -> Process {
    let servers = json!({"mcpServers": {McpServer::NAME: {"command": command, "args": args}}});
    process
        .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
        .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
        .env("MCP_TOOL_TIMEOUT", McpServer::MOST_WAITING.as_millis().to_string())
        .arg(format!("--mcp-config={servers}"))
        .arg(format!("--allowedTools=mcp__{}", McpServer::NAME))
}
