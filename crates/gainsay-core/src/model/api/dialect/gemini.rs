//! The Gemini API's `generateContent`. It caches a repeated prefix by itself.

use serde_json::{Value, json};

use super::{
    ApiReply, Dialect, Lookup, RequestParts, StopReason, ToolState, items, text_of, tools,
};
use crate::model::Spent;
use crate::model::cost::sum;

pub struct Gemini;

impl Dialect for Gemini {
    fn user(&self, text: &str) -> Value {
        json!({"role": "user", "parts": [{"text": text}]})
    }

    fn results(&self, results: Vec<(&Lookup, String)>) -> Vec<Value> {
        let part = |(lookup, text): (&Lookup, _)| {
            let mut response = json!({"name": lookup.name, "response": {"output": text}});
            if !lookup.id.is_null() {
                response["id"] = lookup.id.clone();
            }
            json!({"functionResponse": response})
        };
        vec![json!({"role": "user", "parts": results.into_iter().map(part).collect::<Value>()})]
    }

    fn body(&self, request: &RequestParts) -> Value {
        let mut settings = json!({"maxOutputTokens": request.output_limit});
        if let Some(schema) = request.schema {
            settings["responseMimeType"] = "application/json".into();
            settings["responseJsonSchema"] = schema.clone();
        }
        let mut body = json!({"contents": request.messages, "generationConfig": settings});
        if request.tools != ToolState::None {
            body["tools"] = json!([{"functionDeclarations": tools(request, Value::clone)}]);
        }
        if matches!(request.tools, ToolState::Withdrawn | ToolState::Forbidden) {
            body["toolConfig"] = json!({"functionCallingConfig": {"mode": "NONE"}});
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<ApiReply> {
        let candidate = &body["candidates"][0];
        let blocked = body["promptFeedback"]["blockReason"].as_str();
        if candidate.is_null() && blocked.is_none() {
            return None;
        }
        let stop = match blocked.or(candidate["finishReason"].as_str()) {
            Some("STOP") | None => StopReason::Done,
            Some("MAX_TOKENS") => StopReason::OutputLimit,
            Some("MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" | "TOO_MANY_TOOL_CALLS") => {
                StopReason::BadCall
            }
            Some(reason) => StopReason::other(reason, &candidate["finishMessage"]),
        };
        // A bad call is not repeated to the server, which would want a result for it.
        let is_usable = !matches!(stop, StopReason::BadCall);
        let parts = items(&candidate["content"]["parts"]).filter(|_| is_usable);
        let calls = parts.clone().filter_map(|part| part.get("functionCall"));
        let count = |name: &str| body["usageMetadata"][name].as_u64();
        Some(ApiReply {
            text: text_of(parts.clone().filter(|part| part["thought"] != true)),
            lookups: calls.map(|call| Lookup::new(&call["id"], call, "args")).collect(),
            echo: parts.take(1).map(|_| candidate["content"].clone()).collect(),
            stop,
            spent: Spent {
                input_tokens: count("promptTokenCount"),
                cached_tokens: count("cachedContentTokenCount"),
                output_tokens: sum([count("candidatesTokenCount"), count("thoughtsTokenCount")]),
                ..Spent::default()
            },
        })
    }
}
