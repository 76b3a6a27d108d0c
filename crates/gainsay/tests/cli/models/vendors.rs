//! Each vendor's side of the wire, after its documentation: what it refuses, and how it answers.

use serde_json::{Value, json};

use super::KEY;
use super::mock::{Request, Response};

/// What a model does in one turn.
pub enum Say {
    Text(String),
    Call(&'static str, Value),
    /// It thinks until it reaches its output limit.
    Nothing,
}

/// Every reply is for 1000 tokens of input, 400 of them cached, and 100 of output.
pub fn reply(request: &Request, say: impl FnOnce() -> Say) -> Response {
    let path = request.path.split('?').next().unwrap();
    let answer = match path {
        // Codex tries a WebSocket first.
        _ if request.headers.contains_key("upgrade") => return error(426, "HTTP only"),
        _ if !request.asks_a_model() => return error(404, "No such path"),
        _ if path.ends_with("/v1/messages") => messages,
        _ if path.ends_with("/v1/responses") => responses,
        _ if path.ends_with("/chat/completions") => chat,
        _ if path.starts_with("/v1beta/models/") => gemini,
        "/api/chat" => ollama,
        _ => return error(404, "No such path"),
    };
    answer(request, say())
        .unwrap_or_else(|rule| error(422, &format!("The mock's rule was broken: {rule}")))
}

pub fn error(status: u16, message: &str) -> Response {
    Response::json(status, json!({"type": "error", "error": {"message": message, "code": status}}))
}

/// The schema that a request holds the answer to, in any dialect.
pub fn schema(request: &Request) -> Option<&Value> {
    let places = [
        "/output_config/format/schema",
        "/text/format/schema",
        "/response_format/json_schema/schema",
        "/generationConfig/responseJsonSchema",
        "/format",
    ];
    places.iter().find_map(|place| request.body.pointer(place))
}

/// A broken rule is told by its number, so that its words cannot make the client adapt.
type Checked = Result<Response, usize>;

fn require<const N: usize>(rules: [bool; N]) -> Result<(), usize> {
    rules.iter().position(|kept| !kept).map_or(Ok(()), Err)
}

fn has_key(request: &Request, header: &str) -> bool {
    request.headers.get(header).is_some_and(|value| value.ends_with(KEY))
}

/// Whether a schema keeps to what the strict modes of Anthropic, OpenAI and Google all take.
fn is_strict(schema: &Value) -> bool {
    let keywords = "type description enum items anyOf properties required additionalProperties";
    let fields = schema["properties"].as_object();
    let is_closed = fields.is_none_or(|fields| {
        schema["additionalProperties"] == false
            && schema["required"] == json!(Vec::from_iter(fields.keys()))
    });
    let parts = fields.into_iter().flat_map(|it| it.values()).chain(schema.get("items"));
    schema.as_object().unwrap().keys().all(|key| keywords.split(' ').any(|it| it == key))
        && schema.get("type").is_some() != schema.get("anyOf").is_some()
        && is_closed
        && parts.chain(schema["anyOf"].as_array().into_iter().flatten()).all(is_strict)
}

/// Whether each result follows the call that it names, and the signed reasoning came back.
fn continues(request: &Request, result: &str, signature: &str) -> bool {
    let body = request.body.to_string();
    !body.contains(result) || body.contains(signature) && body.matches("\"call_").count() >= 2
}

fn messages(request: &Request, say: Say) -> Checked {
    let (body, streams) = (&request.body, request.body["stream"] == true);
    require([
        has_key(request, "x-api-key"),
        request.headers.contains_key("anthropic-version"),
        body["max_tokens"].is_u64(),
        body.to_string().matches("\"cache_control\"").count() <= 4,
        schema(request).is_none_or(is_strict),
        streams || continues(request, "\"tool_result\"", "signed"),
        body.get("tools").is_some() || !request.has("tool_result"),
    ])?;
    let id = format!("call_{}", request.number);
    let (block, stop) = match say {
        Say::Text(text) => (json!({"type": "text", "text": text}), "end_turn"),
        Say::Call(name, input) => {
            (json!({"type": "tool_use", "id": id, "name": name, "input": input}), "tool_use")
        }
        Say::Nothing => {
            (json!({"type": "thinking", "thinking": "Hm.", "signature": "s"}), "max_tokens")
        }
    };
    let usage = json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100});
    let mut message = json!({
        "id": format!("msg_{}", request.number), "type": "message", "role": "assistant",
        "model": body["model"], "content": [], "usage": usage,
    });
    if !streams {
        message["content"] = json!([{"type": "thinking", "thinking": "{\"findings\": []}", "signature": "signed"}, block]);
        message["stop_reason"] = stop.into();
        return Ok(Response::json(200, message));
    }
    let (mut start, mut delta) =
        (block.clone(), json!({"type": "text_delta", "text": block["text"]}));
    start["text"] = "".into();
    if let Some(input) = block.get("input") {
        start = json!({"type": "tool_use", "id": id, "name": block["name"], "input": {}});
        delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
    }
    Ok(Response::events([
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]))
}

fn responses(request: &Request, say: Say) -> Checked {
    let (body, streams) = (&request.body, request.body["stream"] == true);
    require([
        has_key(
            request,
            if request.path.contains("/openai/") { "api-key" } else { "authorization" },
        ),
        body["store"] == false,
        schema(request).is_none_or(is_strict),
        streams || continues(request, "\"function_call_output\"", "signed"),
        streams
            || body["tools"]
                .as_array()
                .into_iter()
                .flatten()
                .all(|it| it["type"] == "function" && it["name"].is_string()),
    ])?;
    let id = format!("call_{}", request.number);
    let mut response = json!({"id": "resp_1", "status": "completed", "error": null, "usage": {
        "input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 100, "total_tokens": 1100,
    }});
    let reasoning =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "signed"});
    let item = match say {
        Say::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Say::Call(name, Value::String(input)) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Say::Call(name, input) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
        Say::Nothing => {
            response["incomplete_details"] = json!({"reason": "max_output_tokens"});
            reasoning.clone()
        }
    };
    if !streams {
        response["output"] = json!([reasoning, item]);
        return Ok(Response::json(200, response));
    }
    Ok(Response::events([
        json!({"type": "response.created", "response": {"id": "resp_1"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": response}),
    ]))
}

fn chat(request: &Request, say: Say) -> Checked {
    let (body, is_azure) = (&request.body, request.path.contains("/deployments/"));
    require([
        !is_azure || has_key(request, "api-key") && request.path.contains("api-version="),
        !is_azure || body.get("max_tokens").is_none(),
        schema(request).is_none_or(is_strict),
        continues(request, "\"tool_call_id\"", "\"tool_calls\""),
    ])?;
    let (mut message, finish) = match say {
        Say::Text(text) => (json!({"content": text}), "stop"),
        Say::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let id = format!("call_{}", request.number);
            (
                json!({"content": null, "tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}),
                "tool_calls",
            )
        }
        Say::Nothing => (json!({"content": "", "reasoning_content": "Hm."}), "length"),
    };
    message["role"] = "assistant".into();
    let usage = json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 100});
    Ok(match body["stream"] == true {
        false => Response::json(
            200,
            json!({"choices": [{"message": message, "finish_reason": finish}], "usage": usage}),
        ),
        true => Response::events([
            json!({"choices": [{"index": 0, "delta": message}]}),
            json!({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}),
            "[DONE]".into(),
        ]),
    })
}

fn gemini(request: &Request, say: Say) -> Checked {
    let mixes = schema(request).is_some() && request.body.get("tools").is_some();
    require([
        has_key(request, "x-goog-api-key"),
        schema(request).is_none_or(is_strict),
        !mixes || !request.path.contains("/gemini-2"),
        continues(request, "\"functionResponse\"", "signed") || request.path.contains("alt=sse"),
    ])?;
    let id = format!("call_{}", request.number);
    let (part, finish) = match say {
        Say::Text(text) => (json!({"text": text}), "STOP"),
        Say::Call(name, args) => (
            json!({"functionCall": {"id": id, "name": name, "args": args}, "thoughtSignature": "signed"}),
            "STOP",
        ),
        Say::Nothing => (json!({"text": "Hm.", "thought": true}), "MAX_TOKENS"),
    };
    let body = json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": finish}],
        "usageMetadata": {"promptTokenCount": 1000, "cachedContentTokenCount": 400, "candidatesTokenCount": 70, "thoughtsTokenCount": 30},
    });
    Ok(if request.path.contains("alt=sse") {
        Response::events([body])
    } else {
        Response::json(200, body)
    })
}

fn ollama(request: &Request, say: Say) -> Checked {
    let body = &request.body;
    require([
        body["stream"] == false,
        body["truncate"] == false,
        body["options"]["num_ctx"].is_u64(),
    ])?;
    let (mut message, reason) = match say {
        Say::Text(text) => (json!({"content": text}), "stop"),
        Say::Call(name, input) => (
            json!({"content": "", "tool_calls": [{"function": {"name": name, "arguments": input}}]}),
            "stop",
        ),
        Say::Nothing => (json!({"content": "", "thinking": "Hm."}), "length"),
    };
    message["role"] = "assistant".into();
    let counts = json!({"message": message, "done": true, "done_reason": reason, "prompt_eval_count": 1000, "eval_count": 100});
    Ok(Response::json(200, counts))
}
