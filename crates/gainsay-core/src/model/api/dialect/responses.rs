//! OpenAI's Responses API. Its reasoning models take tools nowhere else.

use serde_json::{Value, json};

use super::{Dialect, Lookup, Reply, Stop, Tools, Turn, items, text_of, tools};
use crate::model::Spent;

pub struct Responses {
    /// From GPT-5.6 on, a prefix is cached where a marker ends it. Earlier models refuse one.
    pub marks_prefix: bool,
}

impl Dialect for Responses {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        let mut parts = [prefix, task].map(|text| json!({"type": "input_text", "text": text}));
        if self.marks_prefix {
            parts[0]["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
        }
        vec![json!({"role": "user", "content": parts})]
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let item = |(lookup, text): (&Lookup, _)| json!({"type": "function_call_output", "call_id": lookup.id, "output": text});
        results.into_iter().map(item).collect()
    }

    fn body(&self, turn: &Turn) -> Value {
        let mut body = json!({
            "model": turn.model,
            "input": turn.messages,
            "max_output_tokens": turn.output_limit,
            "prompt_cache_key": turn.cache_key,
            // The code is not left on the server, so reasoning travels with the conversation.
            "store": false,
        });
        if !turn.model.starts_with("gpt-4") {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if turn.tools != Tools::None {
            body["tools"] = tools(|tool| {
                let mut tool = tool.clone();
                (tool["type"], tool["strict"]) = ("function".into(), false.into());
                tool
            });
            body["tool_choice"] = if turn.tools == Tools::Offered { "auto" } else { "none" }.into();
        }
        if let Some(schema) = turn.schema {
            let format =
                json!({"type": "json_schema", "name": "answer", "strict": true, "schema": schema});
            body["text"] = json!({"format": format});
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let output = body["output"].as_array()?;
        let of_kind = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let usage = &body["usage"];
        let lookup = |call: &Value| Lookup::new(&call["call_id"], call, "arguments");
        Some(Reply {
            text: text_of(of_kind("message").flat_map(|message| items(&message["content"]))),
            lookups: of_kind("function_call").map(lookup).collect(),
            echo: output.clone(),
            stop: match body["incomplete_details"]["reason"].as_str() {
                Some("max_output_tokens") => Stop::OutputLimit,
                Some(reason) => Stop::Other(reason.into()),
                None => Stop::Done,
            },
            spent: Spent {
                input_tokens: usage["input_tokens"].as_u64(),
                cached_tokens: usage["input_tokens_details"]["cached_tokens"].as_u64(),
                cache_write_tokens: usage["input_tokens_details"]["cache_write_tokens"].as_u64(),
                output_tokens: usage["output_tokens"].as_u64(),
                cost_usd: None,
            },
        })
    }
}
