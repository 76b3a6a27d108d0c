//! JSON output.

use serde::Serialize;

use crate::base::text::steers;

/// Pretty JSON that is safe on a terminal: it also escapes the control characters that JSON allows.
pub fn json(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("it has only text for keys") + "\n";
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}
