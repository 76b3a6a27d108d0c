//! The Gemini API's `generateContent`. It caches a repeated prefix by itself.

use serde_json::{Value, json};

use super::{Dialect, Lookup, Reply, Stop, Tools, Turn, items, text_of, tools};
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

    fn body(&self, turn: &Turn) -> Value {
        let mut settings = json!({"maxOutputTokens": turn.output_limit});
        if let Some(schema) = turn.schema {
            settings["responseMimeType"] = "application/json".into();
            settings["responseJsonSchema"] = schema.clone();
        }
        let mut body = json!({"contents": turn.messages, "generationConfig": settings});
        if turn.tools == Tools::Offered {
            body["tools"] = json!([{"functionDeclarations": tools(Value::clone)}]);
        }
        body
    }

    fn reply(&self, body: &Value) -> Option<Reply> {
        let candidate = &body["candidates"][0];
        let blocked = body["promptFeedback"]["blockReason"].as_str();
        if candidate.is_null() && blocked.is_none() {
            return None;
        }
        let parts = items(&candidate["content"]["parts"]);
        let calls = parts.clone().filter_map(|part| part.get("functionCall"));
        let count = |name: &str| body["usageMetadata"][name].as_u64();
        Some(Reply {
            text: text_of(parts.clone().filter(|part| part["thought"] != true)),
            lookups: calls.map(|call| Lookup::new(&call["id"], call, "args")).collect(),
            echo: parts.take(1).map(|_| candidate["content"].clone()).collect(),
            stop: match blocked.or(candidate["finishReason"].as_str()) {
                Some("MAX_TOKENS") => Stop::OutputLimit,
                Some("STOP" | "MALFORMED_FUNCTION_CALL") | None => Stop::Done,
                Some(reason) => Stop::Other(reason.into()),
            },
            spent: Spent {
                input_tokens: count("promptTokenCount"),
                cached_tokens: count("cachedContentTokenCount"),
                output_tokens: sum([count("candidatesTokenCount"), count("thoughtsTokenCount")]),
                ..Spent::default()
            },
        })
    }
}
