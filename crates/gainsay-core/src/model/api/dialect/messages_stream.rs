//! Puts a streamed reply of the Messages API back together.

use std::collections::BTreeMap;

use serde_json::Value;

/// The message or the error that ended the stream, unless a part is missing.
pub fn assemble(events: &[Value]) -> Option<Value> {
    let mut message = None;
    let mut blocks = BTreeMap::new();
    for event in events {
        let index = event["index"].as_u64();
        match event["type"].as_str() {
            Some("error") => return Some(event.clone()),
            Some("message_start") => message = Some(event["message"].as_object()?.clone()),
            Some("content_block_start") => {
                blocks.insert(index?, event["content_block"].as_object()?.clone());
            }
            Some("content_block_delta") => {
                let block = blocks.get_mut(&index?)?;
                for field in ["text", "thinking", "signature", "partial_json"] {
                    let Some(more) = event["delta"][field].as_str() else { continue };
                    match block.entry(field).or_insert(Value::Null) {
                        Value::String(text) => text.push_str(more),
                        other => *other = more.into(),
                    }
                }
            }
            Some("message_delta") => {
                let message = message.as_mut()?;
                message.extend(event["delta"].as_object()?.clone());
                // These are totals. One that is null has not changed.
                let counts = event["usage"].as_object().into_iter().flatten();
                let counts = counts.filter(|(_, count)| !count.is_null());
                if let Some(usage) = message.get_mut("usage").and_then(Value::as_object_mut) {
                    usage.extend(counts.map(|(name, count)| (name.clone(), count.clone())));
                }
            }
            Some("message_stop") => {
                for block in blocks.values_mut() {
                    let input = block.remove("partial_json");
                    let input = input.and_then(|input| input.as_str()?.parse().ok());
                    block.extend(input.map(|input| ("input".to_owned(), input)));
                }
                let mut message = message?;
                message.insert("content".into(), blocks.into_values().collect());
                return Some(message.into());
            }
            // Other events, such as `ping`, are ignored. The API may add kinds at any time.
            Some(_) => {}
            None if event == "" => {}
            None => return event.get("error").map(|_| event.clone()),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::fuzz::seeded;

    /// A stream in which each text comes in pieces of `size` characters.
    fn stream(text: &str, size: usize) -> Vec<Value> {
        let usage = json!({"input_tokens": 9, "output_tokens": 1});
        let mut events =
            vec![json!({"type": "message_start", "message": {"content": [], "usage": usage}})];
        let input = json!({"path": text}).to_string();
        let blocks = [
            (
                json!({"type": "thinking", "thinking": ""}),
                vec![("thinking", text), ("signature", "s")],
            ),
            (json!({"type": "text", "text": ""}), vec![("text", text)]),
            (json!({"type": "tool_use", "input": {}}), vec![("partial_json", &input)]),
            (json!({"type": "tool_use", "input": {}}), vec![]),
        ];
        for (index, (block, fields)) in blocks.into_iter().enumerate() {
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            for (field, whole) in fields {
                for piece in Vec::from_iter(whole.chars()).chunks(size) {
                    let delta = json!({field: String::from_iter(piece)});
                    events.push(
                        json!({"type": "content_block_delta", "index": index, "delta": delta}),
                    );
                }
            }
            events.extend([
                json!({"type": "content_block_stop", "index": index}),
                json!({"type": "ping"}),
            ]);
        }
        let usage = json!({"input_tokens": null, "output_tokens": 7});
        events.push(
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}),
        );
        events.push(json!({"type": "message_stop"}));
        events
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn message_is_the_same_however_it_is_split(text in ".{0,20}", size in 1..9usize) {
            let expected = json!({
                "content": [
                    {"type": "thinking", "thinking": text, "signature": "s"},
                    {"type": "text", "text": text},
                    {"type": "tool_use", "input": {"path": text}},
                    {"type": "tool_use", "input": {}},
                ],
                "usage": {"input_tokens": 9, "output_tokens": 7},
                "stop_reason": "tool_use",
            });
            prop_assert_eq!(assemble(&stream(&text, size)), Some(expected));
        }
    }

    #[test]
    fn stream_that_ends_early_gives_its_error_or_nothing() {
        let (events, error) = (stream("some words", 4), json!({"type": "error", "error": {}}));
        for end in 0..events.len() {
            assert_eq!(assemble(&events[..end]), None);
            let failed = [&events[..end], std::slice::from_ref(&error)].concat();
            assert_eq!(assemble(&failed).as_ref(), Some(&error));
        }
    }
}
