//! Finds the one JSON value in what a model wrote. Nothing is repaired.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Step;

const REASONING_TAGS: [&str; 4] = ["think", "thinking", "reasoning", "thought"];

/// Lists are limited because findings are compared in pairs, and most items cost a search or a run.
const MAX_LIST_ITEMS: usize = 1000;

/// What a step expects from a model.
pub trait Answer: DeserializeOwned + JsonSchema {
    const STEP: Step;
    /// The fields that tell this answer from other JSON in the same text. It must have one of them.
    const KEYS: &[&str];

    /// The list for the parts that [`salvage`] drops. An answer without one is never salvaged.
    fn unusable(&mut self) -> Option<&mut Vec<UnusablePart>> {
        None
    }

    /// Whether the answer only says that the work was not done. Such an answer is not stored, so
    /// a resumed run asks again.
    fn is_void(&self) -> bool {
        false
    }
}

/// A field of an answer, or one item of a list in it, that does not fit the schema.
pub struct UnusablePart {
    pub field: String,
    pub value: Value,
    pub problem: String,
}

/// Why a text holds no usable answer. The message is sent back to the model.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AnswerError {
    #[error("it holds no JSON object with the field \"{0}\"")]
    NoObject(String),
    #[error("the JSON is cut off")]
    CutOff,
    #[error("it is not valid JSON: {0}")]
    InvalidJson(String),
    #[error("a list in it has more than {MAX_LIST_ITEMS} items")]
    ListTooLong,
    #[error("it does not fit the schema: {0}")]
    Schema(String),
}

/// The schema that a model is given. Reading is more lenient than it.
pub fn schema<A: Answer>() -> Value {
    let settings =
        SchemaSettings::draft07().for_deserialize().with(|settings| settings.meta_schema = None);
    settings.into_generator().into_root_schema_for::<A>().to_value()
}

/// The final answer in a text.
pub fn parse<A: Answer>(text: &str) -> Result<A, AnswerError> {
    serde_path_to_error::deserialize(bounded_answer(text, A::KEYS)?)
        .map_err(|error| AnswerError::Schema(error.to_string()))
}

/// The parts of a bad answer that fit the schema, if its main lists still have an item.
pub fn salvage<A: Answer>(text: &str) -> Option<A> {
    let Ok(Value::Object(mut fields)) = bounded_answer(text, A::KEYS) else { return None };
    let mut unusable = Vec::new();
    let mut fits = |field: &str, value: &Value, alone: Value| {
        let mut answer = Value::from_iter(A::KEYS.iter().map(|&key| (key, json!([]))));
        answer[field] = alone;
        let Err(problem) = A::deserialize(answer) else { return true };
        unusable.push(UnusablePart {
            field: field.into(),
            value: value.clone(),
            problem: problem.to_string(),
        });
        false
    };
    fields.retain(|field, value| match value {
        Value::Array(items) => {
            items.retain(|item| fits(field, item, json!([item])));
            !items.is_empty()
        }
        _ => fits(field, value, value.clone()),
    });
    if !A::KEYS.iter().any(|&key| fields.get(key).is_some_and(Value::is_array)) {
        return None;
    }
    let mut answer = A::deserialize(Value::Object(fields)).ok()?;
    *answer.unusable()? = unusable;
    Some(answer)
}

fn bounded_answer(text: &str, keys: &[&str]) -> Result<Value, AnswerError> {
    let value = last_answer(text, keys)?;
    if has_overlong_list(&value) {
        return Err(AnswerError::ListTooLong);
    }
    Ok(value)
}

/// Reads from left to right, so that tags, fences and braces within strings are never looked at.
pub fn last_answer(text: &str, keys: &[&str]) -> Result<Value, AnswerError> {
    let nothing = || Err(AnswerError::NoObject(keys[0].to_owned()));
    let mut answer = nothing();
    let mut rest = text;
    while let Some(at) = rest.find(['{', '<']) {
        rest = &rest[at..];
        if let Some(tag) = reasoning_tag(rest, "<") {
            rest = rest.split_once(&format!("</{tag}>")).map_or("", |(_, after)| after);
            continue;
        }
        // Some servers leave out the opening tag. Whatever came before was a draft.
        if reasoning_tag(rest, "</").is_some() {
            answer = nothing();
        }
        let mut length = 1;
        if rest.strip_prefix('{').is_some_and(|inside| inside.trim_start().starts_with('"')) {
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            match values.next() {
                Some(Ok(value)) => {
                    length = values.byte_offset();
                    if keys.iter().any(|key| value.get(key).is_some()) {
                        answer = Ok(value);
                    }
                }
                // A broken answer must not give way to an earlier draft, or to a part of itself.
                Some(Err(error)) if error.is_eof() => return Err(AnswerError::CutOff),
                Some(Err(error)) => {
                    length = offset_of(rest, &error);
                    if keys.iter().any(|key| rest[..length].contains(&format!("\"{key}\""))) {
                        return Err(AnswerError::InvalidJson(error.to_string()));
                    }
                }
                None => {}
            }
        }
        rest = &rest[length..];
    }
    answer
}

fn has_overlong_list(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.len() > MAX_LIST_ITEMS || items.iter().any(has_overlong_list),
        Value::Object(fields) => fields.values().any(has_overlong_list),
        _ => false,
    }
}

fn reasoning_tag(text: &str, opener: &str) -> Option<&'static str> {
    let text = text.strip_prefix(opener)?;
    REASONING_TAGS
        .into_iter()
        .find(|tag| text.strip_prefix(tag).is_some_and(|rest| rest.starts_with('>')))
}

fn offset_of(text: &str, error: &serde_json::Error) -> usize {
    let lines_before = text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + error.column();
    text.ceil_char_boundary(offset.saturating_sub(1).max(1))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::fuzz::seeded;

    const DRAFT: &str = r#"{"findings": ["draft"]}"#;
    const FINAL: &str = r#"{"findings": ["```json\n{</think>"]}"#;

    #[test]
    fn answer_is_found_among_prose_fences_and_reasoning() {
        for text in [
            format!(
                "Here {{it}} is, for {{\"x\": y}}:\n```json\n{FINAL}\n```\nSee `{{\"a\": 1}}` or {{"
            ),
            format!("<think>{DRAFT}</think>{FINAL}"),
            format!("{DRAFT}</think>\n{FINAL}"),
            format!("{FINAL}<thinking>{DRAFT}</thinking>"),
        ] {
            assert_eq!(
                last_answer(&text, &["findings"]),
                Ok(serde_json::from_str(FINAL).unwrap()),
                "{text}"
            );
        }
    }

    #[test]
    fn draft_or_fragment_never_stands_in_for_a_missing_answer() {
        for text in [
            String::new(),
            "I cannot help with that.".to_owned(),
            r#"{"result": "fine"}"#.to_owned(),
            format!("<think>{DRAFT}"),
            format!("{DRAFT}</think> I give up."),
            format!(r#"{DRAFT} Better: {{"findings": [{{"title": "a"}}, {{"ti"#),
            format!(r#"{{"findings": [1,,], "note": {DRAFT}}}"#),
        ] {
            assert!(last_answer(&text, &["findings"]).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn whole_answer_is_found_and_no_part_of_it_is(
            prose in r"([a-z {}<>é`\n]|</think>){0,30}",
            content in r#"([a-z{}\[\]"\\é`\n]|<think>){0,30}"#,
            cut in 1..30usize,
        ) {
            let answer = json!({"findings": [{"findings": []}, content]});
            let text = format!("{prose}\n{answer}");
            prop_assert_eq!(last_answer(&text, &["findings"]), Ok(answer));
            let partial = &text[..text.floor_char_boundary(text.len() - cut)];
            prop_assert!(last_answer(partial, &["findings"]).is_err());
        }
    }
}
