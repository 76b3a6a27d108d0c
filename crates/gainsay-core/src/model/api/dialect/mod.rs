//! The forms that requests and replies take. Several providers may share one.

pub mod chat;
pub mod gemini;
pub mod messages;
mod messages_stream;
pub mod ollama;
pub mod responses;

use serde_json::{Value, json};

use super::capabilities::Capabilities;
use crate::model::Spent;

pub trait Dialect: Sync {
    /// The first messages. `prefix` is what other calls share, and is worth caching.
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        vec![self.user(&format!("{prefix}{task}"))]
    }

    fn user(&self, text: &str) -> Value {
        json!({"role": "user", "content": text})
    }

    /// The messages that bring a model what it looked up.
    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value>;

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn body(&self, request: &RequestParts) -> Value;

    /// The body or the error that a stream's events add up to, unless the stream was cut off.
    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        Some(events.into())
    }

    /// Reads a reply, unless the body is not of this dialect.
    fn reply(&self, body: &Value) -> Option<ApiReply>;
}

/// What one request holds.
pub struct RequestParts<'a> {
    pub model: &'a str,
    pub messages: &'a [Value],
    pub tools: ToolState,
    /// The tools, each with `name`, `description` and `parameters`.
    pub described: &'a [Value],
    pub schema: Option<&'a Value>,
    pub capabilities: &'a Capabilities,
    pub context: u64,
    pub output_limit: u64,
    /// The same for all requests that share a prefix.
    pub cache_key: &'a str,
}

/// Whether the model may call tools in its next reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolState {
    Offered,
    /// Earlier turns had them, and now the model must answer.
    Withdrawn,
    /// The model called one after they were withdrawn.
    Forbidden,
    None,
}

pub struct ApiReply {
    /// The text, without any reasoning that the API keeps apart.
    pub text: String,
    pub lookups: Vec<Lookup>,
    /// The reply as the next request must repeat it, with its signed reasoning.
    pub echo: Vec<Value>,
    pub stop: StopReason,
    pub spent: Spent,
}

/// A model's call of one of its tools.
#[derive(Clone)]
pub struct Lookup {
    pub id: Value,
    pub name: Value,
    pub arguments: Value,
}

/// Why a model ended its reply.
pub enum StopReason {
    Done,
    OutputLimit,
    /// The model tried to call a tool, and the server could not pass the call on.
    BadCall,
    /// A refusal, a content filter, or any reason that is not known to mean a whole answer.
    Other(String),
}

impl StopReason {
    /// `detail` is the server's explanation, if it gives one.
    fn other(reason: &str, detail: &Value) -> Self {
        Self::Other(match detail.as_str() {
            Some(detail) => format!("{reason} ({detail})"),
            None => reason.to_owned(),
        })
    }
}

impl Lookup {
    /// `function` has the name and, under `field`, the arguments or their JSON as text.
    fn new(id: &Value, function: &Value, field: &str) -> Self {
        let arguments = match &function[field] {
            Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
            arguments => arguments.clone(),
        };
        let arguments = if arguments.is_object() { arguments } else { json!({}) };
        Self { id: id.clone(), name: function["name"].clone(), arguments }
    }
}

/// The tools, each in a dialect's own wrapping.
fn tools(request: &RequestParts, wrap: impl Fn(&Value) -> Value) -> Value {
    request.described.iter().map(wrap).collect()
}

/// The items of a list. Anything else has none.
fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn text_of<'a>(parts: impl Iterator<Item = &'a Value>) -> String {
    parts.filter_map(|part| part["text"].as_str()).collect()
}
