//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    ApiReply, Dialect, Lookup, RequestParts, StopReason, ToolState, items, messages_stream,
    text_of, tools,
};
use crate::model::Spent;
use crate::model::api::capabilities::Feature;
use crate::model::cost::sum;

/// The stop reasons that mean a whole reply.
pub const COMPLETE_REASONS: [&str; 3] = ["end_turn", "tool_use", "stop_sequence"];

pub struct Messages;

impl Dialect for Messages {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        let blocks = [prefix, task].map(|text| json!({"type": "text", "text": text}));
        vec![json!({"role": "user", "content": blocks})]
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let block = |(lookup, text): (&Lookup, _)| json!({"type": "tool_result", "tool_use_id": lookup.id, "content": text});
        vec![json!({"role": "user", "content": results.into_iter().map(block).collect::<Value>()})]
    }

    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[("anthropic-version", "2023-06-01")]
    }

    fn body(&self, request: &RequestParts) -> Value {
        let mut messages = with_marked_prefix(request);
        if request.capabilities.has(Feature::CacheMarker)
            && let [_, .., newest] = &mut messages[..]
            && let Some(block) =
                newest["content"].as_array_mut().and_then(|blocks| blocks.last_mut())
        {
            // The cache is searched backwards from a marker, so this one finds the earlier look-ups.
            block["cache_control"] = json!({"type": "ephemeral"});
        }
        let mut body = json!({"model": request.model, "max_tokens": request.output_limit, "messages": messages});
        if request.capabilities.has(Feature::Stream) {
            // An answer may take longer than a silent connection is kept open.
            body["stream"] = true.into();
        }
        if request.tools != ToolState::None {
            body["tools"] = tools(
                request,
                |tool| json!({"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}),
            );
        }
        // This drops all messages from the cache, so the model is first just asked to answer.
        if request.tools == ToolState::Forbidden {
            body["tool_choice"] = json!({"type": "none"});
        }
        if let Some(schema) = request.schema {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        }
        body
    }

    fn assemble(&self, events: Vec<Value>) -> Option<Value> {
        messages_stream::assemble(&events)
    }

    fn reply(&self, body: &Value) -> Option<ApiReply> {
        let content = body.get("content").filter(|content| content.is_array())?;
        let blocks = |kind: &'static str| items(content).filter(move |block| block["type"] == kind);
        Some(ApiReply {
            text: text_of(blocks("text")),
            lookups: blocks("tool_use")
                .map(|block| Lookup::new(&block["id"], block, "input"))
                .collect(),
            echo: vec![json!({"role": "assistant", "content": content})],
            stop: match body["stop_reason"].as_str() {
                Some("max_tokens") => StopReason::OutputLimit,
                Some(reason) if !COMPLETE_REASONS.contains(&reason) => {
                    StopReason::other(reason, &body["stop_details"]["explanation"])
                }
                _ => StopReason::Done,
            },
            spent: spent(body),
        })
    }
}

/// The messages, with a marker that has the shared part of the first one cached.
pub(super) fn with_marked_prefix(request: &RequestParts) -> Vec<Value> {
    let mut messages = request.messages.to_vec();
    if request.capabilities.has(Feature::CacheMarker) {
        messages[0]["content"][0]["cache_control"] = json!({"type": "ephemeral"});
    }
    messages
}

/// The usage in a reply. This API's `input_tokens` leaves out the cache's reads and writes.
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
