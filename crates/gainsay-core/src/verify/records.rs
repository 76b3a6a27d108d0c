//! The rows of a table, the items of a JSON or TOML list, or the lines of a list in plain text.

use std::io::Read;

use serde_json::Value;

use super::csv::{self, Layout};
use super::some_of;
use crate::domain::change::Side;
use crate::domain::paths;
use crate::domain::text::decode;
use crate::error::Result;
use crate::repo::Snapshot;

/// For all but tables, which are never held whole.
const MAX_BYTES: u64 = 64 << 20;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Table(Layout),
    /// With a JSON Pointer to the list.
    Tree(&'a str),
    Lines,
}

/// Hands over each record's `field`, and says how the file was read or why it cannot be.
pub fn read(
    snapshot: &Snapshot,
    path: &str,
    form: Form,
    field: &str,
    mut take: impl FnMut(&str),
) -> Result<Result<String, String>> {
    let read = |file: &mut dyn Read| {
        let mut bytes = Vec::new();
        let mut read_up_to = |size, bytes: &mut _| {
            file.take(size).read_to_end(bytes).map_err(|error| error.to_string())
        };
        read_up_to(LFS_POINTER.len() as u64, &mut bytes)?;
        if bytes == LFS_POINTER {
            return Err("it is a Git LFS pointer, and its data is not in the commit".to_owned());
        }
        if let Form::Table(layout) = form {
            return csv::read(bytes.as_slice().chain(file), layout, field, take);
        }
        if read_up_to(MAX_BYTES, &mut bytes)? as u64 == MAX_BYTES {
            return Err(format!("it is past the limit of {} MiB", MAX_BYTES >> 20));
        }
        let text = decode(&bytes);
        if let Form::Tree(pointer) = form {
            return items(&parse(path, &text)?, pointer, field, take);
        }
        text.lines().map(str::trim).filter(|line| !line.is_empty()).for_each(&mut take);
        Ok("each line that is not empty is a member".to_owned())
    };
    let missing = || Err("it is not a regular file at this commit".to_owned());
    let result = snapshot.stream(Side::Head, path, read)?.unwrap_or_else(missing);
    Ok(result.map_err(|why| format!("cannot read {path}: {why}")))
}

/// JSON Lines are one list.
fn parse(path: &str, text: &str) -> Result<Value, String> {
    let extension = paths::extension(path);
    if extension == "toml" {
        return toml::from_str(text).map_err(|error| error.to_string());
    }
    let values: Result<Vec<Value>, _> =
        serde_json::Deserializer::from_str(text).into_iter().collect();
    let mut values = values.map_err(|error| format!("it is not JSON: {error}"))?;
    let is_lines = matches!(extension, "jsonl" | "ndjson");
    match values.len() {
        0 if !is_lines => Err("it is empty".to_owned()),
        1 if !is_lines => Ok(values.remove(0)),
        _ if is_lines || values.iter().all(Value::is_object) => Ok(values.into()),
        _ => Err("it holds more than one JSON value".to_owned()),
    }
}

fn items(
    root: &Value,
    pointer: &str,
    field: &str,
    mut take: impl FnMut(&str),
) -> Result<String, String> {
    let keys = || some_of(root.as_object().into_iter().flat_map(|object| object.keys()));
    let (items, how): (Vec<_>, _) = match root.pointer(pointer) {
        Some(Value::Array(items)) => (items.iter().collect(), "a list".to_owned()),
        Some(Value::Object(object)) => {
            let how = format!("an object, whose keys count: {}", some_of(object.keys()));
            if field.is_empty() {
                object.keys().for_each(|key| take(key));
                return Ok(how);
            }
            (object.values().collect(), how)
        }
        _ => return Err(format!("it has no list or object at `{pointer}`; its keys: {}", keys())),
    };
    if !field.is_empty() && !items.is_empty() && items.iter().all(|it| it.get(field).is_none()) {
        return Err(format!("no item has the field `{field}`"));
    }
    for item in items {
        match if field.is_empty() { item } else { &item[field] } {
            Value::String(text) => take(text),
            Value::Null => take(""),
            other => take(&other.to_string()),
        }
    }
    Ok(how)
}
