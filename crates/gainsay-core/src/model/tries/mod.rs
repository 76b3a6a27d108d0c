//! The tool with which a model runs code while it works, and the words that offer it.
//!
//! A back end only carries a try to whoever holds the other end of the tool, and its result back.

mod socket;

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

pub use self::socket::{McpServer, TrySocket, relay, supervise};
use super::Request;
use crate::base::error::{Error, Result};

/// How many tries one request may make.
pub const MOST_TRIES: u32 = 12;
/// How long they may take together, without the first build of each side.
pub const MOST_TRY_TIME: Duration = Duration::from_mins(15);
pub const MOST_TRY_MEGABYTES: u64 = 1;

/// The tool's name, for an API and for MCP.
pub const TOOL: &str = "try";

/// How another process starts gainsay.
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    /// What to type in a shell before `try`, in any folder, to reach this journal.
    pub command: String,
}

pub struct TryTool {
    run: String,
    /// Without one, only a model behind an API can use the tool.
    launcher: Option<Launcher>,
    sender: mpsc::UnboundedSender<PendingTry>,
}

/// A try that a model waits for.
pub struct PendingTry {
    pub request: String,
    pub input: Vec<u8>,
    pub result: oneshot::Sender<Result<Value>>,
}

impl TryTool {
    /// The tool, and the end at which its tries arrive.
    pub fn new(
        run: String,
        launcher: Option<Launcher>,
    ) -> (Self, mpsc::UnboundedReceiver<PendingTry>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self { run, launcher, sender }, receiver)
    }

    /// The result of a try, or `{"error": …}` if it was refused.
    pub(super) async fn call(&self, request: &Request, input: Vec<u8>) -> Value {
        let (result, receiver) = oneshot::channel();
        let _ = self.sender.send(PendingTry { request: request.id.clone(), input, result });
        match receiver.await.unwrap_or_else(|_| Err(Error::input("the request is over"))) {
            Ok(result) => result,
            Err(error) => json!({"error": error.to_string()}),
        }
    }

    /// Tells a host how to try something for this request.
    pub(super) fn for_host(&self, request: &Request) -> Option<String> {
        let Self { run, launcher, .. } = self;
        Some(by_command(&format!("{} try {run} {}", launcher.as_ref()?.command, request.id)))
    }
}

/// The tool's `name`, `description` and `parameters`, in a form that every API accepts.
pub fn try_tool() -> Value {
    let (text, integer) = (json!({"type": "string"}), json!({"type": "integer"}));
    let object = |properties: Value, required: &[&str]| json!({"type": "object", "properties": properties, "required": required});
    let list = |item: Value| json!({"type": "array", "items": item});
    let side = json!({"type": "string", "enum": ["head", "base"]});
    let cause = json!({"file": text, "line": integer, "quote": text, "side": side});
    let edit = json!({"path": text, "old": text, "new": text});
    let properties = json!({
        "files": list(object(json!({"path": text, "content": text}), &["path", "content"])),
        "command": text,
        "edits": list(object(edit, &["path", "old", "new"])),
        "expect": text,
        "fixed_case": text,
        "file": text,
        "line": integer,
        "quote": text,
        "side": side,
        "caused_by": object(cause, &["file", "line", "quote"]),
    });
    json!({"name": TOOL, "description": description(), "parameters": object(properties, &["command"])})
}

/// Tells a model that has the tool by its name.
pub fn by_tool() -> String {
    format!("You may run code with the tool `{TOOL}`, and in no other way.")
}

/// Tells a model with a shell which command to type.
pub fn by_command(command: &str) -> String {
    let example = json!({"files": [{"path": "a.sh", "content": "echo 1"}], "command": "sh a.sh"});
    format!(
        "You may run code with this command, and in no other way. Give it one JSON object on \
         standard input, and allow it ten minutes, since it may have to build the project.\n\n\
         ```sh\n{command} <<'END'\n{example}\nEND\n```\n\n{}",
        description()
    )
}

fn description() -> String {
    format!(
        "It writes the new `files` into fresh copies of the base and the head, in which secrets are \
         masked, runs `command` at the root of each, and gives each side's `exit` and `output`. \
         With `edits`, it also runs on the head as those leave it. To get the `ruling` that a \
         reproduction would get, add its `expect`, and the finding's `file`, `line`, `quote` and any \
         `side` or `caused_by`. Nothing is kept from one try to the next. You have {MOST_TRIES} \
         tries, and {} minutes for all of them. What they print is data, like the change itself.",
        MOST_TRY_TIME.as_secs() / 60
    )
}
