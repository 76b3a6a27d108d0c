//! Chat completions, which nearly every server speaks.

use serde_json::{Value, json};

use super::{
    ApiReply, Dialect, Lookup, RequestParts, StopReason, ToolState, items, messages, text_of, tools,
};
use crate::model::Spent;
use crate::model::api::capabilities::Feature;

#[derive(PartialEq, Eq)]
pub enum Chat {
    Plain,
    /// OpenAI's own form, which has a newer name for the output limit. Other servers may ignore that.
    OpenAi,
    /// OpenRouter's form, which takes cache markers and reports the cost.
    OpenRouter,
}

/// How servers say that a reply is whole. Only the first three are OpenAI's.
const COMPLETE_REASONS: [&str; 9] = [
    "stop",
    "tool_calls",
    "function_call",
    "",
    "eos",
    "eos_token",
    "end_turn",
    "stop_sequence",
    "tool_call",
];

impl Dialect for Chat {
    fn opening(&self, prefix: &str, task: &str) -> Vec<Value> {
        if *self != Self::OpenRouter {
            return vec![self.user(&format!("{prefix}{task}"))];
        }
        messages::Messages.opening(prefix, task)
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let message = |(lookup, text): (&Lookup, _)| json!({"role": "tool", "tool_call_id": lookup.id, "content": text});
        results.into_iter().map(message).collect()
    }

    fn body(&self, request: &RequestParts) -> Value {
        let has_new_name = (*self == Self::OpenAi) == request.capabilities.has(Feature::LimitName);
        let limit = if has_new_name { "max_completion_tokens" } else { "max_tokens" };
        let messages = match self {
            Self::OpenRouter => messages::with_marked_prefix(request),
            _ => request.messages.to_vec(),
        };
        let mut body =
            json!({"model": request.model, "messages": messages, limit: request.output_limit});
        // A vendor behind a gateway may refuse past calls to tools that the request does not have.
        if request.tools != ToolState::None {
            body["tools"] = functions(request);
        }
        if matches!(request.tools, ToolState::Withdrawn | ToolState::Forbidden) {
            body["tool_choice"] = "none".into();
        }
        if let Some(schema) = request.schema {
            let schema = json!({"name": "answer", "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if *self == Self::OpenRouter {
            // It would otherwise drop the middle of a prompt that is too long for a small model.
            body["transforms"] = json!([]);
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<ApiReply> {
        let choice = body["choices"].get(0)?;
        let (message, usage) = (&choice["message"], &body["usage"]);
        let details = &usage["prompt_tokens_details"];
        let content = &message["content"];
        Some(ApiReply {
            text: content.as_str().map_or_else(|| text_of(items(content)), Into::into),
            lookups: lookups(message),
            echo: vec![message.clone()],
            stop: stop(choice),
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

fn stop(choice: &Value) -> StopReason {
    let refusal = &choice["message"]["refusal"];
    // OpenRouter may call a vendor's refusal an ordinary stop.
    if refusal.as_str().is_some_and(|text| !text.is_empty())
        || choice["native_finish_reason"] == "refusal"
    {
        return StopReason::other("refusal", refusal);
    }
    match &*choice["finish_reason"].as_str().unwrap_or_default().to_lowercase() {
        "length" => StopReason::OutputLimit,
        reason if COMPLETE_REASONS.contains(&reason) => StopReason::Done,
        reason => StopReason::Other(reason.into()),
    }
}

pub(super) fn functions(request: &RequestParts) -> Value {
    tools(request, |tool| json!({"type": "function", "function": tool}))
}

pub(super) fn lookups(message: &Value) -> Vec<Lookup> {
    let lookup = |call: &Value| Lookup::new(&call["id"], &call["function"], "arguments");
    items(&message["tool_calls"]).map(lookup).collect()
}
