//! The arguments of calls that log in or encrypt, whichever library they belong to.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::literals::quoted;
use super::names::{self, Secrecy};
use super::{is_among, range_in, values};
use crate::base::text::pattern;

const MAX_CALL_BYTES: usize = 400;

/// A callee with one of these words takes a secret.
const CALLEES: &str = "auth authenticate authentication connect cookie credential credentials \
    decrypt encrypt ftp keystore login superuser";

/// From such a word to the bracket. It may be in the name of the receiver or of the method.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i-u)(?:{})\w*(?:(?:\.|::|->)\w+)?\(", CALLEES.replace(' ', "|")))
});

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for call in CALL.find_iter(text) {
        let start = text[..call.start()].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        if !takes_secret(&text[start..call.end()]) {
            continue;
        }
        let rest = &text[call.end()..];
        let arguments = strings(&rest[..rest.floor_char_boundary(MAX_CALL_BYTES)]);
        for (position, value) in arguments {
            // The first argument is a user or a host more often than not.
            let is_secret = values::is_secret(value, "password", Secrecy::Possible)
                || position > 0 && looks_like_password(value);
            secrets.extend(is_secret.then(|| range_in(text, value)));
        }
    }
    secrets
}

fn takes_secret(callee: &str) -> bool {
    callee.starts_with("keyStore.") || names::words(callee).any(|word| is_among(CALLEES, word))
}

/// Whether a value is unlike a host, a user or a database, which are written in one case.
fn looks_like_password(value: &str) -> bool {
    let is_slug = value.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    values::is_secret(value, "password", Secrecy::Likely)
        && values::mixes_letters_and_digits(value)
        && value.contains(char::is_lowercase)
        && !value.contains(['.', ':', '/', '='])
        && (!is_slug || value.len() >= 12 && !value.contains(['-', '_']))
}

/// The strings that start an argument, each with its position, up to the closing bracket.
fn strings(mut rest: &str) -> Vec<(usize, &str)> {
    let (mut strings, mut position, mut depth) = (Vec::new(), 0, 0);
    let mut starts_argument = true;
    loop {
        rest = rest.trim_start();
        if let Some((value, after)) = quoted(rest) {
            strings.extend(starts_argument.then_some((position, value)));
            (rest, starts_argument) = (after, false);
            continue;
        }
        let Some(sign) = rest.chars().next() else { return strings };
        match sign {
            ')' | ']' | '}' if depth == 0 => return strings,
            ')' | ']' | '}' => depth -= 1,
            '(' | '[' | '{' => depth += 1,
            _ => {}
        }
        starts_argument = sign == ',' && depth == 0;
        position += usize::from(starts_argument);
        rest = &rest[sign.len_utf8()..];
    }
}
