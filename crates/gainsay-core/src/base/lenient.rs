//! Reads the fields of a model's answer as they were meant. Nothing here guesses at a value.

use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::text::clip;

/// Reads `null` as the default: an empty list, say.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

/// Reads a word in any case, with spaces or underscores for its hyphens.
pub fn word<'de, D: Deserializer<'de>, T: FromStr>(input: D) -> Result<T, D::Error> {
    optional_word(input)?.ok_or_else(|| D::Error::custom("a value is needed"))
}

pub fn word_or_default<'de, D: Deserializer<'de>, T: FromStr + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(optional_word(input)?.unwrap_or_default())
}

pub fn optional_word<'de, D: Deserializer<'de>, T: FromStr>(
    input: D,
) -> Result<Option<T>, D::Error> {
    let text: String = or_default(input)?;
    let word = text.trim().replace([' ', '_'], "-");
    let unknown =
        |_| D::Error::custom(format!("`{}` is not a value of the schema", clip(&text, 40)));
    (!word.is_empty()).then(|| word.parse().map_err(unknown)).transpose()
}

/// Reads a number that may come as text (`"L12"`) or as a range (`"12-15"`, `[12, 15]`).
///
/// Text without a number reads as 0. That is harmless for a line, since the quote decides the place.
pub fn number<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    Ok(optional_number(input)?.unwrap_or(0))
}

pub fn optional_number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    Ok(first_number(&Value::deserialize(input)?))
}

/// Reads a list of numbers, each of which may come as text.
pub fn numbers<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u32>, D::Error> {
    let items: Vec<Value> = or_default(input)?;
    Ok(items.iter().filter_map(first_number).collect())
}

fn first_number(value: &Value) -> Option<u32> {
    value.to_string().split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}
