//! Ollama's own API. Through chat completions it cannot be given a context size.

use serde_json::{Value, json};

use super::{ApiReply, Dialect, Lookup, RequestParts, StopReason, ToolState, chat};
use crate::model::Spent;

pub struct Ollama;

impl Dialect for Ollama {
    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let message = |(lookup, text): (&Lookup, _)| json!({"role": "tool", "tool_name": lookup.name, "content": text});
        results.into_iter().map(message).collect()
    }

    fn body(&self, request: &RequestParts) -> Value {
        let mut body = json!({
            "model": request.model,
            "messages": request.messages,
            "stream": false,
            "options": {"num_ctx": request.context, "num_predict": request.output_limit},
            // Either would drop part of the prompt without a word.
            "truncate": false,
            "shift": false,
        });
        if request.tools == ToolState::Offered {
            body["tools"] = chat::functions(request);
        }
        if let Some(schema) = request.schema {
            body["format"] = schema.clone();
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<ApiReply> {
        let message = body.get("message").filter(|message| message.is_object())?;
        Some(ApiReply {
            text: message["content"].as_str().unwrap_or_default().into(),
            lookups: chat::lookups(message),
            echo: vec![message.clone()],
            stop: match body["done_reason"].as_str() {
                _ if body["done"] == false => StopReason::Other("its reply is unfinished".into()),
                Some("stop") | None => StopReason::Done,
                Some("length") => StopReason::OutputLimit,
                Some(reason) => StopReason::Other(reason.into()),
            },
            spent: Spent {
                input_tokens: body["prompt_eval_count"].as_u64(),
                output_tokens: body["eval_count"].as_u64(),
                ..Spent::default()
            },
        })
    }
}
