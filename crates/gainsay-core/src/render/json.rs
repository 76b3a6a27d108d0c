//! Each result as the JSON form of its type.

use serde::Serialize;

use super::Forms;
use crate::domain::text::steers;

pub(super) const FORMS: Forms = Forms {
    finding: Some(|_, finding, _| json(finding)),
    recommendation: Some(|it, _| json(it)),
    fix: Some(|it, _| json(it)),
    synthesis: Some(json),
    ..Forms::of(|report, _| json(report))
};

/// It can be printed on a terminal: JSON lets some controls stand in a string, and this does not.
pub fn json(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("it has only text for keys") + "\n";
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match steers(c) {
            true => escaped += &format!("\\u{:04x}", u32::from(c)),
            false => escaped.push(c),
        }
    }
    escaped
}
