//! The forms that requests and replies take. Several providers may share one.

pub mod chat;
pub mod gemini;
pub mod messages;
pub mod ollama;
pub mod responses;

use serde_json::{Value, json};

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

    fn body(&self, turn: &Turn) -> Value;

    /// Nothing, if the body is not of this dialect.
    fn reply(&self, body: &Value) -> Option<Reply>;
}

/// What one request holds.
pub struct Turn<'a> {
    pub model: &'a str,
    pub messages: &'a [Value],
    pub tools: Tools,
    pub schema: Option<&'a Value>,
    pub context: u64,
    pub output_limit: u64,
    /// The same for all requests that share a prefix.
    pub cache_key: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tools {
    Offered,
    /// Earlier turns had them, and now the model must answer.
    Withdrawn,
    None,
}

pub struct Reply {
    /// Without any reasoning that the API keeps apart.
    pub text: String,
    pub lookups: Vec<Lookup>,
    /// The reply as the next request must repeat it, with its signed reasoning.
    pub echo: Vec<Value>,
    pub stop: Stop,
    pub spent: Spent,
}

#[derive(Clone)]
pub struct Lookup {
    pub id: Value,
    pub name: Value,
    pub arguments: Value,
}

pub enum Stop {
    Done,
    OutputLimit,
    /// Such as a content filter.
    Other(String),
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
fn tools(wrap: impl Fn(&Value) -> Value) -> Value {
    items(&super::tools::described()).map(wrap).collect()
}

/// The items of a list. Anything else has none.
fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().into_iter().flatten()
}

fn text_of<'a>(parts: impl Iterator<Item = &'a Value>) -> String {
    parts.filter_map(|part| part["text"].as_str()).collect()
}
