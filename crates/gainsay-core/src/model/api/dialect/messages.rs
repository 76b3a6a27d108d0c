//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Dialect, Lookup, Reply, Stop, Tools, Turn, items, text_of, tools};
use crate::model::Spent;
use crate::model::cost::sum;

pub struct Messages;

impl Dialect for Messages {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        let prefix =
            json!({"type": "text", "text": prefix, "cache_control": {"type": "ephemeral"}});
        vec![json!({"role": "user", "content": [prefix, {"type": "text", "text": task}]})]
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let block = |(lookup, text): (&Lookup, _)| json!({"type": "tool_result", "tool_use_id": lookup.id, "content": text});
        vec![json!({"role": "user", "content": results.into_iter().map(block).collect::<Value>()})]
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn body(&self, turn: &Turn) -> Value {
        let mut messages = turn.messages.to_vec();
        if turn.tools == Tools::Offered
            && let [_, .., newest] = &mut messages[..]
            && let Some(block) = newest["content"].as_array_mut().and_then(|it| it.last_mut())
        {
            // The next turn reads these look-ups from the cache. A request may have four markers.
            block["cache_control"] = json!({"type": "ephemeral"});
        }
        let mut body =
            json!({"model": turn.model, "max_tokens": turn.output_limit, "messages": messages});
        if turn.tools != Tools::None {
            body["tools"] = tools(
                |it| json!({"name": it["name"], "description": it["description"], "input_schema": it["parameters"]}),
            );
        }
        if turn.tools == Tools::Withdrawn {
            body["tool_choice"] = json!({"type": "none"});
        }
        if let Some(schema) = turn.schema {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let content = body.get("content").filter(|it| it.is_array())?;
        let blocks = |kind: &'static str| items(content).filter(move |block| block["type"] == kind);
        Some(Reply {
            text: text_of(blocks("text")),
            lookups: blocks("tool_use").map(|it| Lookup::new(&it["id"], it, "input")).collect(),
            echo: vec![json!({"role": "assistant", "content": content})],
            stop: match body["stop_reason"].as_str() {
                Some("max_tokens") => Stop::OutputLimit,
                Some(reason @ "model_context_window_exceeded") => Stop::Other(reason.into()),
                _ => Stop::Done,
            },
            spent: spent(body),
        })
    }
}

/// Its count of input leaves out what the cache gave or took.
pub fn spent(body: &Value) -> Spent {
    let count = |name: &str| body["usage"][name].as_u64();
    let (read, written) = (count("cache_read_input_tokens"), count("cache_creation_input_tokens"));
    Spent {
        input_tokens: sum([count("input_tokens"), read, written]),
        cached_tokens: read,
        cache_write_tokens: written,
        output_tokens: count("output_tokens"),
        cost_usd: None,
    }
}
