//! Secrets that show by their own shape: tokens, private keys, and passwords in addresses.

use std::ops::Range;
use std::sync::LazyLock;

use redact_secret::{BuiltInRegistry, Confidence, DefaultPolicy};
use regex::Regex;

use super::names::Secrecy;
use super::values::{self, is_random, mixes_letters_and_digits};
use super::{is_among, range_in};
use crate::base::text::pattern;

/// A longer word is data, such as a picture.
const MAX_TOKEN_BYTES: usize = 4096;
/// A shorter run within a key's markers is its last line, or a word of the code around them.
const KEY_LINE_BYTES: usize = 40;
/// A key's headers, such as `DEK-Info`, take no more than this.
const MAX_KEY_GAP_BYTES: usize = 200;

/// The detectors of `redact-secret` that judge by the words around a value, as `bindings` does.
const CONTEXTUAL_DETECTORS: &str = "bearer-token connection-string generic-token private-key";

/// The commonest tokens, at any length: their issuers change that more often than the prefix.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u) \b(?:
            AKIA[0-9A-Z]{16}\b | ASIA[2-7A-Z]{16}\b
          | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{40,} | glpat-[\w-]{20,}
          | xox[abeprs]-[A-Za-z0-9-]{10,} | sk-[\w-]{20,} | [rs]k_(?:live|test)_[A-Za-z0-9]{16,}
          | AIza[\w-]{35} | npm_[A-Za-z0-9]{36} | pypi-AgE[\w-]{40,} | hf_[A-Za-z0-9]{30,}
        )",
    )
});

static LONG_WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\w[\w.:~+/-]{19,}=*"));

static REGISTRY: LazyLock<BuiltInRegistry> =
    LazyLock::new(|| BuiltInRegistry::with_built_in().expect("its own detectors are valid"));

static KEY_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)(?:BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|Private-Lines: [0-9]+)(.*?)(-----|Private-MAC|\z)",
    )
});

static KEY_MATERIAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\\+[nrt]|(?:[A-Za-z0-9+/]|\\/){2,}=*"));

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) :// [[:word:].%+@${}-]* : ([^[:space:]/"'`\\]+) @ [[:word:]$\[{%]
        | :// ([[:word:]-]{20,}) (?::x-oauth-basic|:)? @
        | [[:word:]] : ([^[:space:]:/"'`\\]+) @ (?:tcp|unix)\(
        | (?:hooks\.slack\.com/services/[[:word:]]+|discord(?:app)?\.com/api/webhooks) /[[:word:]]+/ ([[:word:]-]{16,})
        | (?-u:\b)[Bb]earer\ ([[:word:]+/=.-]{20,})"#,
    )
});

pub fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let common = TOKEN.find_iter(text).filter(|token| !is_name(token.as_str()));
    // Few words look random, so the many detectors are seldom built, and cost little.
    let words = LONG_WORD.find_iter(text);
    let words = words.filter(|word| word.len() <= MAX_TOKEN_BYTES && may_hold_token(word.as_str()));
    let others = words.flat_map(|word| {
        let found = REGISTRY.scan(word.as_str(), &DefaultPolicy).unwrap_or_default().into_iter();
        found
            .filter(|token| token.confidence() == Confidence::High)
            .filter(|token| !is_among(CONTEXTUAL_DETECTORS, token.detector()))
            .map(move |token| {
                word.start() + token.range().start()..word.start() + token.range().end()
            })
    });
    common.map(|token| token.range()).chain(others.filter(|bytes| !is_name(&text[bytes.clone()])))
}

fn may_hold_token(word: &str) -> bool {
    is_random(word) || word.split(['/', ':', '_', '-']).any(is_random)
}

/// Whether it is only words that start as a token does, such as `sk-SK-translation-messages`.
fn is_name(token: &str) -> bool {
    let is_noise = |run: &str| run.len() >= 12 && mixes_letters_and_digits(run) || is_random(run);
    !token.starts_with("AKIA") && !is_random(token) && !token.split(['-', '_']).any(is_noise)
}

/// Each line of each private key, however the code around it quotes and joins them.
pub fn key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_escape = |run: &str| run.trim_start_matches('\\').len() == 1;
    KEY_BLOCK.captures_iter(text).flat_map(move |block| {
        let (_, [body, end]) = block.extract();
        let (mut lines, mut from, mut follows_line) = (Vec::new(), 0, false);
        for run in KEY_MATERIAL.find_iter(body).filter(|run| !is_escape(run.as_str())) {
            if run.start() - from > MAX_KEY_GAP_BYTES {
                break;
            }
            let is_full = run.len() >= KEY_LINE_BYTES
                && (follows_line || is_random(run.as_str()) || run.as_str().contains(['+', '/']));
            let is_last = follows_line && !end.is_empty() && !body[run.end()..].starts_with('(');
            follows_line = is_full;
            if is_full || is_last {
                lines.push(range_in(text, run.as_str()));
                from = run.end();
            }
        }
        lines
    })
}

/// The passwords and tokens that are part of an address or a header.
pub fn in_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    ADDRESS.captures_iter(text).filter_map(|groups| {
        let value = groups.iter().skip(1).flatten().next()?;
        let is_password = groups.get(1).or(groups.get(3)).is_some();
        let secrecy = if is_password { Secrecy::Certain } else { Secrecy::Likely };
        values::is_secret(value.as_str(), "password", secrecy).then(|| value.range())
    })
}
