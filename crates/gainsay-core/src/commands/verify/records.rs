//! The rows of a table, the items of a JSON or TOML list, or the lines of a list in plain text.

use std::io::{self, Read};

use serde_json::Value;

use super::csv::{self, Layout, TableError};
use super::some_of;
use crate::base::encoding::{composed, decode};
use crate::base::error::Result;
use crate::base::paths;
use crate::domain::change::Side;
use crate::snapshot::Snapshot;

/// The limit for a file that is held whole. A table never is.
const MAX_BYTES: u64 = 64 << 20;
pub const LFS_POINTER: &[u8] = b"version https://git-lfs";

#[derive(Clone, Copy)]
pub enum RecordFormat<'a> {
    Table(Layout),
    /// JSON or TOML, with a JSON Pointer to the list.
    Tree(&'a str),
    Lines,
}

/// A file whose records cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {cause}")]
pub struct RecordsError {
    path: String,
    cause: ContentError,
}

#[derive(Debug, thiserror::Error)]
enum ContentError {
    #[error("it is not a regular file at this commit")]
    Missing,
    #[error("it is a Git LFS pointer, and its data is not in the commit")]
    LfsPointer,
    #[error("it is past the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not text in UTF-8: it has zero bytes, as UTF-16 has")]
    NotText,
    #[error("it is empty")]
    Empty,
    #[error("it holds more than one JSON value")]
    SeveralValues,
    #[error("it has no list or object at `{pointer}`; its keys: {keys}")]
    NoList { pointer: String, keys: String },
    #[error("no item has the field `{0}`")]
    NoField(String),
    #[error("it is not JSON: {0}")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Toml(#[from] Box<toml::de::Error>),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Passes each record's `field` to `take`, and returns a description of how the file was read.
pub fn read(
    snapshot: &Snapshot,
    path: &str,
    format: RecordFormat,
    field: &str,
    mut take: impl FnMut(&str),
) -> Result<Result<String, RecordsError>> {
    let read = |file: &mut dyn Read| {
        read_file(file, path, format, &composed(field), |member| take(&composed(member)))
    };
    let tracked = snapshot.paths(Side::Head).find(|name| composed(name) == path).unwrap_or(path);
    let result = snapshot.stream(Side::Head, tracked, read)?.unwrap_or(Err(ContentError::Missing));
    Ok(result.map_err(|cause| RecordsError { path: path.to_owned(), cause }))
}

fn read_file(
    file: &mut dyn Read,
    path: &str,
    format: RecordFormat,
    field: &str,
    take: impl FnMut(&str),
) -> Result<String, ContentError> {
    let mut bytes = Vec::new();
    file.take(LFS_POINTER.len() as u64).read_to_end(&mut bytes)?;
    if bytes == LFS_POINTER {
        return Err(ContentError::LfsPointer);
    }
    if let RecordFormat::Table(layout) = format {
        return Ok(csv::read(bytes.as_slice().chain(file), layout, field, take)?);
    }
    if file.take(MAX_BYTES).read_to_end(&mut bytes)? as u64 == MAX_BYTES {
        return Err(ContentError::TooLarge);
    }
    let text = decode(&bytes);
    if text.contains('\0') {
        return Err(ContentError::NotText);
    }
    if let RecordFormat::Tree(pointer) = format {
        return items(&parse(path, &composed(&text))?, &composed(pointer), field, take);
    }
    text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).for_each(take);
    Ok("each line that is not empty is a member".to_owned())
}

/// Parses JSON or TOML. A file of JSON Lines becomes one list.
fn parse(path: &str, text: &str) -> Result<Value, ContentError> {
    let extension = paths::extension(path);
    if extension == "toml" {
        return Ok(toml::from_str(text).map_err(Box::new)?);
    }
    let values = serde_json::Deserializer::from_str(text).into_iter();
    let mut values = values.collect::<Result<Vec<Value>, _>>()?;
    let is_lines = matches!(extension, "jsonl" | "ndjson");
    match values.len() {
        0 if !is_lines => Err(ContentError::Empty),
        1 if !is_lines => Ok(values.remove(0)),
        _ if is_lines || values.iter().all(Value::is_object) => Ok(values.into()),
        _ => Err(ContentError::SeveralValues),
    }
}

fn items(
    root: &Value,
    pointer: &str,
    field: &str,
    mut take: impl FnMut(&str),
) -> Result<String, ContentError> {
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
        _ => {
            let keys = some_of(root.as_object().into_iter().flat_map(|object| object.keys()));
            return Err(ContentError::NoList { pointer: pointer.to_owned(), keys });
        }
    };
    if !field.is_empty() && !items.is_empty() && items.iter().all(|item| item.get(field).is_none())
    {
        return Err(ContentError::NoField(field.to_owned()));
    }
    for item in items {
        let value = if field.is_empty() { item } else { &item[field] };
        match value {
            Value::String(text) => take(text),
            Value::Null => take(""),
            other => take(&other.to_string()),
        }
    }
    Ok(how)
}
