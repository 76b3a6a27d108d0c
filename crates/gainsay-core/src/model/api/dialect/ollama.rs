//! Ollama's own API. Through chat completions it cannot be given a context size.

use serde_json::{Value, json};

use super::{Dialect, Lookup, Reply, Stop, Tools, Turn, chat};
use crate::model::Spent;

pub struct Ollama;

impl Dialect for Ollama {
    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let message = |(lookup, text): (&Lookup, _)| json!({"role": "tool", "tool_name": lookup.name, "content": text});
        results.into_iter().map(message).collect()
    }

    fn body(&self, turn: &Turn) -> Value {
        let mut body = json!({
            "model": turn.model,
            "messages": turn.messages,
            "stream": false,
            "options": {"num_ctx": turn.context, "num_predict": turn.output_limit},
            // Either would drop part of the prompt without a word.
            "truncate": false,
            "shift": false,
        });
        if turn.tools == Tools::Offered {
            body["tools"] = chat::functions();
        }
        if let Some(schema) = turn.schema {
            body["format"] = schema.clone();
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let message = body.get("message").filter(|it| it.is_object())?;
        Some(Reply {
            text: message["content"].as_str().unwrap_or_default().into(),
            lookups: chat::lookups(message),
            echo: vec![message.clone()],
            stop: if body["done_reason"] == "length" { Stop::OutputLimit } else { Stop::Done },
            spent: Spent {
                input_tokens: body["prompt_eval_count"].as_u64(),
                output_tokens: body["eval_count"].as_u64(),
                ..Spent::default()
            },
        })
    }
}
