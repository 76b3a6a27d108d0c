//! Claude Code.

use async_trait::async_trait;
use serde_json::{Map, Value};

use super::{Backend, Kind};
use crate::error::Result;
use crate::model::api::dialect::messages;
use crate::model::fault::Fault;
use crate::model::program::{self, Job, Manual, Outcome, Program, Setting, Trouble};
use crate::model::{Metering, Spent};
use crate::process::{Output, Process};

pub static BACKEND: Backend = Backend {
    name: "claude",
    vendor: Some("anthropic"),
    tiers: Some(["haiku", "sonnet", "opus"]),
    kind: Kind::Program(&Claude),
};

const ISOLATION: &str = "--safe-mode --restricted --setting-sources= --strict-mcp-config \
    --disable-slash-commands --tools=Read,Grep,Glob --permission-mode=dontAsk \
    --no-session-persistence";

/// The user's settings are skipped with the repository's, except for these ways to log in.
const LOGIN_SETTINGS: [&str; 4] = ["env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport"];

struct Claude;

#[async_trait]
impl Program for Claude {
    fn manual(&self) -> Manual {
        Manual {
            package: "@anthropic-ai/claude-code@2.1.358",
            login: "run `claude auth login`",
            metering: Metering::CostAfterCall,
        }
    }

    fn process(&self, setting: &Setting, job: &Job) -> Result<Process> {
        let folder = program::user_folder(&setting.environment, "CLAUDE_CONFIG_DIR", ".claude");
        let own = program::read_settings(folder.map(|it| it.join("settings.json")));
        let kept = LOGIN_SETTINGS.iter().filter_map(|&it| Some((it.into(), own.get(it)?.clone())));
        let mut login = Value::Object(kept.collect::<Map<_, _>>());
        if let Some(url) = &setting.base_url {
            login["env"]["ANTHROPIC_BASE_URL"] = url.as_str().into();
        }
        Ok((setting.process())
            // Without this, `@path` in a diff attaches that file to the prompt.
            .env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1")
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("CLAUDE_CODE_MAX_RETRIES", "2")
            .args(["-p", "--output-format", "json", "--model", job.model])
            .args(ISOLATION.split(' '))
            // It sends back whatever does not fit, so optional fields have to stay optional.
            .args(["--json-schema", &job.schema.to_string()])
            .args(job.allowance.map(|usd| format!("--max-budget-usd={usd}")))
            .arg("--settings")
            .arg(setting.write("settings.json", login.to_string())?)
            .arg("--add-dir")
            .args([&job.trees.head, &job.trees.base])
            .input(job.prompt.as_str()))
    }

    fn outcome(&self, output: &Output) -> Outcome {
        let result = program::last_object(&output.stdout).unwrap_or_default();
        let text = result["result"].as_str();
        let answer = if result["subtype"] == "error_max_budget_usd" {
            Err(Trouble::Capped)
        } else if result["is_error"] == true {
            let message = text.or(result["errors"][0].as_str()).or(result["subtype"].as_str());
            let status = result["api_error_status"].as_u64();
            Err(Trouble::Refused(Fault::new(status, message.unwrap_or_default())))
        } else {
            let structured = result.get("structured_output").filter(|it| it.is_object());
            structured.map(Value::to_string).or(text.map(Into::into)).ok_or(Trouble::Unreadable)
        };
        let cost_usd = result["total_cost_usd"].as_f64();
        Outcome { answer, spent: Spent { cost_usd, ..messages::spent(&result) }, was_blind: false }
    }

    async fn is_logged_out(&self, setting: &Setting) -> bool {
        // A version without this command refuses the flag, where it would take the words as a prompt.
        let status = program::quickly(setting.process().args(["auth", "status", "--json"])).await;
        let status = status.and_then(|output| program::last_object(&output.stdout));
        status.is_some_and(|status| status["loggedIn"] == false)
    }
}
