//! Chat completions, which nearly every server speaks.

use serde_json::{Value, json};

use super::{Dialect, Lookup, Reply, Stop, Tools, Turn, items, text_of, tools};
use crate::model::Spent;

#[derive(PartialEq, Eq)]
pub enum Chat {
    Plain,
    /// OpenAI's own models refuse the output limit under its usual name.
    OpenAi,
    /// It passes cache markers on, and tells the cost.
    OpenRouter,
}

impl Dialect for Chat {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        if *self != Self::OpenRouter {
            return vec![self.user(&format!("{prefix}{task}"))];
        }
        super::messages::Messages.opening(prefix, task)
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let message = |(lookup, text): (&Lookup, _)| json!({"role": "tool", "tool_call_id": lookup.id, "content": text});
        results.into_iter().map(message).collect()
    }

    fn body(&self, turn: &Turn) -> Value {
        let limit = if *self == Self::OpenAi { "max_completion_tokens" } else { "max_tokens" };
        let mut body =
            json!({"model": turn.model, "messages": turn.messages, limit: turn.output_limit});
        match (turn.tools, self) {
            (Tools::Offered, _) => body["tools"] = functions(),
            // A local server may refuse a schema beside tools, and a vendor a past call without them.
            (Tools::Withdrawn, Self::OpenAi | Self::OpenRouter) => {
                (body["tools"], body["tool_choice"]) = (functions(), "none".into());
            }
            _ => {}
        }
        if let Some(schema) = turn.schema {
            let schema = json!({"name": "answer", "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if *self == Self::OpenRouter {
            // It would otherwise drop the middle of a prompt that is too long for a small model.
            body["transforms"] = json!([]);
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let choice = body["choices"].get(0)?;
        let (message, usage) = (&choice["message"], &body["usage"]);
        let details = &usage["prompt_tokens_details"];
        let content = &message["content"];
        Some(Reply {
            text: content.as_str().map_or_else(|| text_of(items(content)), Into::into),
            lookups: lookups(message),
            echo: vec![message.clone()],
            stop: match choice["finish_reason"].as_str() {
                Some("length") => Stop::OutputLimit,
                Some(reason @ ("content_filter" | "error")) => Stop::Other(reason.into()),
                _ => Stop::Done,
            },
            spent: Spent {
                input_tokens: usage["prompt_tokens"].as_u64(),
                cached_tokens: details["cached_tokens"].as_u64(),
                cache_write_tokens: details["cache_write_tokens"].as_u64(),
                output_tokens: usage["completion_tokens"].as_u64(),
                cost_usd: usage["cost"].as_f64().filter(|&usd| usd >= 0.0),
            },
        })
    }
}

pub(super) fn functions() -> Value {
    tools(|tool| json!({"type": "function", "function": tool}))
}

pub(super) fn lookups(message: &Value) -> Vec<Lookup> {
    let lookup = |call: &Value| Lookup::new(&call["id"], &call["function"], "arguments");
    items(&message["tool_calls"]).map(lookup).collect()
}
