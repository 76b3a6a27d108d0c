//! Each vendor's side of the wire, after its documentation: what it refuses, and how it answers.

use serde_json::{Value, json};

use super::KEY;
use super::mock::{Request, Response};
use crate::world::with;

/// What a model does in one turn.
pub enum Say {
    Text(String),
    Call(&'static str, Value),
    /// It thinks until it reaches its output limit.
    Nothing,
    /// It writes this text, and is then stopped by a refusal or a content filter.
    Refused(String),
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

/// A 400 in the shape of OpenAI's.
pub fn invalid(param: Option<&str>, code: Option<&str>, message: &str) -> Response {
    let error =
        json!({"message": message, "type": "invalid_request_error", "param": param, "code": code});
    Response::json(400, json!({"error": error}))
}

/// The same request, to a gateway that answers in one piece whatever it is asked.
pub fn unstreamed(request: &Request) -> Request {
    let mut request = request.clone();
    request.body["stream"] = false.into();
    request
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

/// The agent programs have their own ways with tools, which are not ours to check.
fn is_from_a_program(request: &Request) -> bool {
    !request.headers.get("user-agent").is_some_and(|agent| agent.starts_with("gainsay/"))
}

fn messages(request: &Request, say: Say) -> Checked {
    let (body, streams) = (&request.body, request.body["stream"] == true);
    require([
        has_key(request, "x-api-key") || has_key(request, "authorization"),
        request.headers.contains_key("anthropic-version"),
        body["max_tokens"].is_u64(),
        body.to_string().matches("\"cache_control\"").count() <= 4,
        schema(request).is_none_or(is_strict),
        is_from_a_program(request) || continues(request, "\"tool_result\"", "signed"),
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
        Say::Refused(text) => (json!({"type": "text", "text": text}), "refusal"),
    };
    let usage = json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100});
    let mut message = json!({
        "id": format!("msg_{}", request.number), "type": "message", "role": "assistant",
        "model": body["model"], "content": [], "usage": usage,
    });
    let blocks = [
        json!({"type": "thinking", "thinking": "{\"findings\": []}", "signature": "signed"}),
        block,
    ];
    let details = json!({"type": "refusal", "category": "cyber", "explanation": "Not this."});
    let ending = json!({"stop_reason": stop, "stop_sequence": null, "stop_details": (stop == "refusal").then_some(details)});
    if !streams {
        message["content"] = blocks.into();
        return Ok(Response::json(200, with(message, ending)));
    }
    message["usage"]["output_tokens"] = 1.into();
    let mut events =
        vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
    events.extend(blocks.into_iter().enumerate().flat_map(block_events));
    events.push(json!({"type": "message_delta", "delta": ending, "usage": {"output_tokens": 100}}));
    events.push(json!({"type": "message_stop"}));
    Ok(Response::events(events))
}

/// A block of Anthropic's starts empty, and is filled piece by piece.
fn block_events((index, mut block): (usize, Value)) -> Vec<Value> {
    let mut deltas = Vec::new();
    for field in ["text", "thinking", "signature", "input"] {
        let Some(value) = block.get_mut(field) else { continue };
        let (kind, field, whole) = match std::mem::replace(value, "".into()) {
            Value::String(text) => (field, field, text),
            input => {
                *value = json!({});
                ("input_json", "partial_json", input.to_string())
            }
        };
        for piece in Vec::from_iter(whole.chars()).chunks(10) {
            let delta = json!({"type": format!("{kind}_delta"), field: String::from_iter(piece)});
            deltas.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
    }
    let start = json!({"type": "content_block_start", "index": index, "content_block": block});
    [vec![start], deltas, vec![json!({"type": "content_block_stop", "index": index})]].concat()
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
        Say::Refused(text) => {
            let content = json!([{"type": "output_text", "text": text}, {"type": "refusal", "refusal": "Not this."}]);
            json!({"type": "message", "role": "assistant", "content": content})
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
    let streams = body["stream"] == true;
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
        Say::Refused(text) if streams => (json!({"content": text}), "content_filter"),
        Say::Refused(text) => (json!({"content": text, "refusal": "Not this."}), "stop"),
    };
    message["role"] = "assistant".into();
    let usage = json!({"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 400}, "completion_tokens": 100});
    Ok(match streams {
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
    let has_tools = request.body.get("tools").is_some();
    let may_call =
        has_tools && request.body["toolConfig"]["functionCallingConfig"]["mode"] != "NONE";
    if may_call && schema(request).is_some() && request.path.contains("/gemini-2") {
        let message =
            "Function calling with a response mime type: 'application/json' is unsupported";
        let error = json!({"code": 400, "message": message, "status": "INVALID_ARGUMENT"});
        return Ok(Response::json(400, json!({"error": error})));
    }
    require([
        has_key(request, "x-goog-api-key"),
        schema(request).is_none_or(is_strict),
        has_tools || !request.body.to_string().contains("\"functionResponse\""),
        continues(request, "\"functionResponse\"", "signed") || request.path.contains("alt=sse"),
    ])?;
    let id = format!("call_{}", request.number);
    let (part, finish) = match say {
        Say::Text(text) => (json!({"text": text}), "STOP"),
        Say::Call(name, args) if !may_call => {
            (json!({"functionCall": {"name": name, "args": args}}), "UNEXPECTED_TOOL_CALL")
        }
        Say::Call(name, args) => (
            json!({"functionCall": {"id": id, "name": name, "args": args}, "thoughtSignature": "signed"}),
            "STOP",
        ),
        Say::Nothing => (json!({"text": "Hm.", "thought": true}), "MAX_TOKENS"),
        Say::Refused(text) => (json!({"text": text}), "SAFETY"),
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
        Say::Refused(text) => (json!({"content": text}), "unload"),
    };
    message["role"] = "assistant".into();
    let counts = json!({"message": message, "done": true, "done_reason": reason, "prompt_eval_count": 1000, "eval_count": 100});
    Ok(Response::json(200, counts))
}
