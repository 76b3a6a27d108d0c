//! OpenAI's Responses API. Its reasoning models take tools nowhere else.

use serde_json::{Value, json};

use super::{
    ApiReply, Dialect, Lookup, RequestParts, StopReason, ToolState, items, text_of, tools,
};
use crate::model::Spent;
use crate::model::api::capabilities::Feature;

pub struct Responses;

impl Dialect for Responses {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        let parts = [prefix, task].map(|text| json!({"type": "input_text", "text": text}));
        vec![json!({"role": "user", "content": parts})]
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let item = |(lookup, text): (&Lookup, _)| json!({"type": "function_call_output", "call_id": lookup.id, "output": text});
        results.into_iter().map(item).collect()
    }

    fn body(&self, request: &RequestParts) -> Value {
        let mut body = json!({
            "model": request.model,
            "input": request.messages,
            "max_output_tokens": request.output_limit,
            // The code is not left on the server, so reasoning travels with the conversation.
            "store": false,
        });
        if request.capabilities.has(Feature::CacheKey) {
            body["prompt_cache_key"] = request.cache_key.into();
        }
        if request.capabilities.has(Feature::CacheMarker) {
            body["input"][0]["content"][0]["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
        }
        if request.capabilities.has(Feature::EncryptedReasoning) {
            body["include"] = json!(["reasoning.encrypted_content"]);
        }
        if request.tools != ToolState::None {
            body["tools"] = tools(request, |tool| {
                let mut tool = tool.clone();
                (tool["type"], tool["strict"]) = ("function".into(), false.into());
                tool
            });
            body["tool_choice"] =
                if request.tools == ToolState::Offered { "auto" } else { "none" }.into();
        }
        if let Some(schema) = request.schema {
            let format =
                json!({"type": "json_schema", "name": "answer", "strict": true, "schema": schema});
            body["text"] = json!({"format": format});
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<ApiReply> {
        let output = body["output"].as_array()?;
        let of_kind = |kind: &'static str| output.iter().filter(move |item| item["type"] == kind);
        let usage = &body["usage"];
        let lookup = |call: &Value| Lookup::new(&call["call_id"], call, "arguments");
        let parts = of_kind("message").flat_map(|message| items(&message["content"]));
        let refusal = parts.clone().find(|part| part["type"] == "refusal");
        let reason = body["incomplete_details"]["reason"].as_str().or(body["status"].as_str());
        Some(ApiReply {
            text: text_of(parts),
            lookups: of_kind("function_call").map(lookup).collect(),
            echo: output.clone(),
            stop: match (refusal, reason) {
                (Some(part), _) => StopReason::other("refusal", &part["refusal"]),
                (None, Some("completed") | None) => StopReason::Done,
                (None, Some("max_output_tokens")) => StopReason::OutputLimit,
                (None, Some(reason)) => StopReason::Other(reason.into()),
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
